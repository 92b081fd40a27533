package console

import (
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/audit"
)

const callsOnAPage = 50

type callsView struct {
	Here     string     // this page, with no call open
	Filter   url.Values // as it was asked for
	Filtered bool
	Outcomes []host.Outcome
	Calls    []audit.Call
	Next     string
	Chart    chart
	Open     *timeline
}

var outcomes = []host.Outcome{host.OK, host.Denied, host.Failed, host.Invalid, host.Unknown, host.Interrupted, host.Delegated, audit.Running}

func loadCalls(v *visit) (_ any, err error) {
	f := v.Form
	view := callsView{Here: link(v.URL.RequestURI(), "call", ""), Filter: f, Outcomes: outcomes, Filtered: f.Get("tool")+f.Get("outcome")+f.Get("q") != ""}
	q := audit.Query{Session: f.Get("session"), Tool: f.Get("tool"), Outcome: f.Get("outcome"), Cursor: f.Get("cursor"), Limit: callsOnAPage}
	if wanted := strings.ToLower(strings.TrimSpace(f.Get("q"))); wanted != "" {
		q.Only = func(c audit.Call) bool {
			texts := []string{c.Tool, c.Agent, path.Base(c.Workspace), c.DecidedBy, c.Reason, gist(c.Input), string(c.Input)}
			return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), wanted)
		}
	}
	if v.session != nil {
		q.Since = v.session.Created
	}
	if view.Calls, view.Next, err = v.tenant.History(v.ctx, q); err != nil {
		return nil, err
	}

	// Not limited by time, which would have a whole day's file searched for calls that are not there.
	calls, _, err := v.tenant.History(v.ctx, audit.Query{Session: q.Session, Since: q.Since, Limit: charted})
	if view.Chart = chartOf(calls, time.Now()); err != nil || f.Get("call") == "" {
		return view, err
	}

	view.Open = &timeline{} // which says that there is no such call
	for _, c := range view.Calls {
		if c.ID == f.Get("call") {
			view.Open = timelineOf(c)
			return view, nil
		}
	}
	if calls, _, err = v.tenant.History(v.ctx, audit.Query{ID: f.Get("call"), Since: q.Since, Limit: 1}); len(calls) > 0 {
		view.Open = timelineOf(calls[0])
	}
	return view, err
}
