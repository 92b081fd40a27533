package console

import (
	"time"

	"github.com/basisd/basisd/internal/server/trail"
)

// silence is how long a machine may make no contact before it stands out. One that ships with -f makes some each minute.
const silence = 24 * time.Hour

type machinesView struct {
	trail.Progress
	Kept     string // it has no filters
	Machines []*trail.Machine
	Faulty   int    // how many have a gap or a break
	Endpoint string // to ship to
}

// Silent reports a machine that has not been heard from lately.
func (machinesView) Silent(m *trail.Machine) bool { return time.Since(m.Contacted) > silence }

func loadMachines(v *visit) (any, error) {
	h, err := v.history()
	if err != nil {
		return nil, err
	}
	view := machinesView{Progress: h.Progress, Endpoint: v.server.LogsURL(v.Request, v.tenant)}
	view.Machines, err = h.Machines(v.ctx)
	for _, m := range view.Machines {
		if len(m.Problems) > 0 {
			view.Faulty++
		}
	}
	return view, err
}
