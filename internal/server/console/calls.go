package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/store/audit"
)

const callsOnAPage = 50

// filters is the form that the Calls and the Report share.
type filters struct {
	trail.Progress
	Here     string // this page, with no call open
	Form     url.Values
	Filtered bool
	Kept     string // the filters, as a query for the other page
	Clear    string // this page with no filter, but for the session whose page it is
	More     []filter
	Expanded bool // one of More is in use

	history *tenancy.History
	query   trail.Query
}

// filter is one of the form's less common fields.
type filter struct {
	Name, Label, Value string
	Choices            []string
}

var moreFilters = []filter{
	{Name: "user", Label: "User"}, {Name: "host", Label: "Host"}, {Name: "session", Label: "Session"}, {Name: "rule", Label: "Rule"},
	{Name: "answer", Label: "Approval", Choices: []string{audit.Yes, audit.No}},
	{Name: "by", Label: "Answered by", Choices: []string{audit.ByPerson, audit.ByAgent, audit.ByFlag, audit.ByMemory}},
	{Name: "approver", Label: "Approver"}, {Name: "machine", Label: "Machine's id"}, {Name: "since", Label: "Since"},
	{Name: "until", Label: "Until"},
}

// Outcomes is what the form offers.
func (filters) Outcomes() []host.Outcome {
	return []host.Outcome{
		host.OK, host.Denied, trail.Withheld, host.Failed, host.Invalid, host.Unknown, host.Interrupted, host.Delegated, audit.Running,
	}
}

func (v *visit) filters() (f filters, err error) {
	f = filters{Here: link(v.URL.RequestURI(), "call", ""), Form: v.Form, Clear: v.URL.Path}
	if v.session != nil {
		f.Clear = link(f.Clear, "session", v.session.ID)
	}
	f.Filtered = link(f.Here, "cursor", "") != f.Clear
	if _, query, ok := strings.Cut(link(f.Here, "cursor", ""), "?"); ok {
		f.Kept = "?" + query
	}
	for _, more := range moreFilters {
		if more.Value = v.Form.Get(more.Name); more.Name != "session" || v.session == nil {
			f.More, f.Expanded = append(f.More, more), f.Expanded || more.Value != ""
		}
	}
	if f.query, err = tenancy.ParseQuery(v.Form); err != nil {
		return f, err
	}
	f.history, err = v.history()
	f.Progress = v.progress
	return f, err
}

func (v *visit) history() (*tenancy.History, error) {
	h, err := v.tenant.History(v.ctx)
	if err == nil {
		v.progress = h.Progress
	}
	return h, err
}

type callsView struct {
	filters
	Calls []audit.Call
	Next  string
	Chart chart
	Open  *timeline
}

func loadCalls(v *visit) (_ any, err error) {
	var view callsView
	if view.filters, err = v.filters(); err != nil {
		return nil, err
	}
	if view.Calls, view.Next, err = view.history.Calls(v.ctx, view.query, v.Form.Get("cursor"), callsOnAPage); err != nil {
		return nil, err
	}
	id := v.Form.Get("call")
	if view.Chart, err = loadChart(v.ctx, view.history, view.query, time.Now()); err != nil || id == "" {
		return view, err
	}
	open := view.Calls
	if !slices.ContainsFunc(open, func(c audit.Call) bool { return c.ID == id }) {
		open, _, err = view.history.Calls(v.ctx, trail.Query{}.With("id", id), "", 1)
	}
	view.Open = timelineOf(audit.Call{}) // which says that there is no such call
	if i := slices.IndexFunc(open, func(c audit.Call) bool { return c.ID == id }); i >= 0 {
		view.Open = timelineOf(open[i])
	}
	return view, err
}

// rewritten reports a call whose input a hook changed.
func rewritten(c audit.Call) bool {
	return slices.ContainsFunc(c.Steps, func(s audit.Step) bool { return len(s.Input) > 0 && !s.Monitor })
}

// monitored reports a call that a monitored rule would have stopped or changed.
func monitored(c audit.Call) bool {
	return slices.ContainsFunc(c.Facts().Fired, func(f audit.Firing) bool { return f.Monitor })
}
