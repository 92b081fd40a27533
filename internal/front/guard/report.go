package guard

import (
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/recent"
	"github.com/basisd/basisd/internal/text/rawjson"
)

var reports = map[agents.Fate]audit.Report{
	agents.RanWell:       {Ran: "ok"},
	agents.RanAndFailed:  {Ran: "error"},
	agents.RefusedByUser: {Refused: true},
}

// report logs what the agent says became of a call, if it says.
func (c call) report(r *agents.Request) {
	if report, told := reports[r.Fate()]; told && r.Tool != Probe {
		writeReport(c.draft, c.ref(r, r.Input), report)
	}
}

// writeReport may fail: the call's record then only stays without an end.
func writeReport(draft *audit.Draft, ref string, report audit.Report) {
	dataDir, _ := folders.Data() // the workspace could not have been found without it
	log := audit.NewWriter(audit.Dir(dataDir), 0)
	defer log.Close()
	_ = log.Report(draft, ref, report)
}

// prompts are the questions that an agent was left to ask in one session, and whose answers only its transcript may have.
type prompts struct {
	Transcript agents.Transcript
	Refs       map[string]string // by the agent's id for the call
}

func (c call) prompts() (_ recent.Store[prompts], key []byte) {
	return recent.Store[prompts]{Dir: c.folder("prompts"), Life: 24 * time.Hour}, rawjson.Must([]string{c.Agent.Name, c.Session})
}

// notePrompt has the session's later hooks look for the answer.
func (c call) notePrompt() {
	if !c.HasTranscript() || c.CallID == "" || c.stalled {
		return
	}
	store, key := c.prompts()
	_ = store.Update(key, func(p prompts) prompts {
		if len(p.Refs) == 0 {
			p = prompts{c.Transcript(), map[string]string{}}
		}
		p.Refs[c.CallID] = c.ref(c.Request, nil)
		return p
	})
}

// reportRefusals logs each no that has reached the transcript. They go in no draft, since they hold whatever becomes of this ruling.
func (c call) reportRefusals() {
	store, key := c.prompts()
	if !c.HasTranscript() || c.stalled || !store.Has(key) {
		return
	}
	_ = store.Update(key, func(p prompts) prompts {
		for _, r := range append(slices.Clone(c.Batch), c.Request) {
			if len(p.Refs) > 0 && r.Fate() != agents.Untold {
				delete(p.Refs, r.CallID)
			}
		}
		for deadline := time.Now().Add(transcriptLag); len(p.Refs) > 0; time.Sleep(20 * time.Millisecond) {
			ended := p.Transcript.Read()
			maps.DeleteFunc(p.Refs, func(id, ref string) bool {
				refused, ok := ended[id]
				if refused {
					writeReport(nil, ref, reports[agents.RefusedByUser])
				}
				return ok
			})
			// A call whose batch has ended with no result did not run, and no later hook need come.
			due := slices.ContainsFunc(c.Batch, func(r *agents.Request) bool { return p.Refs[r.CallID] != "" })
			if ended == nil || !due || time.Now().After(deadline) {
				break
			}
		}
		return p
	})
}

// transcriptLag is how long an agent is given to write down a call that has ended.
const transcriptLag = 2 * time.Second
