package console

import (
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
)

// reportDays is how far back a report goes, unless its filters give a time.
const reportDays = 7

type reportView struct {
	filters
	audit.Summary
	Weekly bool   // the filters give no time
	Listed string // the Calls that it sums up
}

func loadReport(v *visit) (_ any, err error) {
	var view reportView
	if view.filters, err = v.filters(); err != nil {
		return nil, err
	}
	view.Listed = link("/calls?" + v.URL.RawQuery)
	if view.Weekly = view.query.Since.IsZero() && view.query.Until.IsZero(); view.Weekly {
		view.query.Since, view.Listed = time.Now().AddDate(0, 0, -reportDays), link(view.Listed, "since", fmt.Sprint(reportDays, "d"))
	}
	view.Summary, err = view.history.Summary(v.ctx, view.query)
	return view, err
}
