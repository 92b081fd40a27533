package console

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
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

var outcomes = []host.Outcome{
	host.OK, host.Denied, host.Failed, host.Invalid, host.Unknown, host.Interrupted, host.Delegated, audit.Running,
}

func loadCalls(v *visit) (_ any, err error) {
	f := v.Form
	filtered := f.Get("tool")+f.Get("outcome")+f.Get("q") != ""
	view := callsView{Here: link(v.URL.RequestURI(), "call", ""), Filter: f, Outcomes: outcomes, Filtered: filtered}
	q := audit.Query{
		Session: f.Get("session"), Tool: f.Get("tool"), Outcome: f.Get("outcome"), Cursor: f.Get("cursor"), Limit: callsOnAPage,
	}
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

	now := time.Now()
	since := later(q.Since, now.Add(-spans[len(spans)-1].length))
	calls, _, err := v.tenant.History(v.ctx, audit.Query{Session: q.Session, Since: since, Limit: charted})
	if view.Chart = chartOf(calls, now); err != nil || f.Get("call") == "" {
		return view, err
	}
	if i := slices.IndexFunc(view.Calls, func(c audit.Call) bool { return c.ID == f.Get("call") }); i >= 0 {
		v.callSearch.call = view.Calls[i]
	} else if err := v.seek(f.Get("call"), q.Since); err != nil {
		return nil, err
	}
	view.Open = timelineOf(v.callSearch.call) // with no id, it says that there is no such call
	return view, nil
}

// callSearch is what a stream has learnt of its open call, so that it searches the whole log only once.
type callSearch struct {
	call  audit.Call
	since time.Time // it did not begin before this
}

func (v *visit) seek(id string, since time.Time) error {
	s, now := &v.callSearch, time.Now()
	if s.call.ID != "" && s.call.Outcome != audit.Running {
		return nil
	}
	calls, _, err := v.tenant.History(v.ctx, audit.Query{ID: id, Since: later(since, s.since), Limit: 1})
	if s.since = now.Add(-audit.Lateness); len(calls) > 0 {
		s.call, s.since = calls[0], calls[0].Time
	}
	return err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
