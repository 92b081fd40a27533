package console

import (
	"bytes"
	"net/url"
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
	if wanted := bytes.ToLower([]byte(strings.TrimSpace(f.Get("q")))); len(wanted) > 0 {
		q.Only = func(c audit.Call) bool {
			return bytes.Contains(bytes.ToLower([]byte(strings.Join([]string{c.Tool, c.Agent, c.Workspace, c.DecidedBy, c.Reason, gist(c.Input), string(c.Input)}, "\n"))), wanted)
		}
	}
	if v.session != nil {
		q.Since = v.session.Created
	}
	if view.Calls, view.Next, err = v.tenant.History(v.ctx, q); err != nil {
		return nil, err
	}

	now := time.Now()
	recent := audit.Query{Session: q.Session, Since: now.Add(-spans[len(spans)-1].length), Limit: charted}
	if q.Since.After(recent.Since) {
		recent.Since = q.Since
	}
	calls, _, err := v.tenant.History(v.ctx, recent)
	if view.Chart = chartOf(calls, now); err != nil || f.Get("call") == "" {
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
