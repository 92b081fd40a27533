package console

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const (
	refresh   = 400 * time.Millisecond
	heartbeat = 15 * time.Second
)

// page is served whole or, at the same address, as a stream that sends it again whenever it has changed.
// So a stream that is resumed has nothing to make up, but for a conversation's events, which it takes up after the last one seen.
type page struct {
	name    string                    // of its template
	load    func(*visit) (any, error) // may be nil
	costly  bool                      // load it again only after a call, or in a new minute
	still   bool                      // it has no stream
	follows bool                      // the session's events
}

// frame is what every template is given.
type frame struct {
	Page  string
	Data  any
	Still bool

	Tenant *tenancy.Tenant // nil if nobody is signed in
	tenancy.Abilities
	Session *tenancy.Session
	Waiting []tenancy.Approval

	mark string // of the log, when Data was loaded
}

func (v *visit) wantsStream() bool { return v.Header.Get("Accept") == "text/event-stream" }

func (p page) serve(v *visit) error {
	f := frame{Page: p.name, Still: p.still, Tenant: v.tenant, Abilities: v.tenant.Abilities()}
	if v.wantsStream() && v.Method == http.MethodGet && !p.still {
		return p.stream(v, f)
	}
	if err := p.fill(v, &f); err != nil {
		return err
	}
	return v.render(http.StatusOK, f)
}

func (p page) fill(v *visit, f *frame) (err error) {
	mark := ""
	if p.costly {
		if mark, err = v.tenant.HistoryMark(v.ctx); err != nil {
			return err
		}
		mark += time.Now().Format(" 15:04")
	}
	if p.load != nil && (!p.costly || mark != f.mark || v.progress.Behind) {
		if f.Data, err = p.load(v); err != nil {
			return err
		}
	}
	f.Session, f.mark = v.session, mark
	f.Waiting, err = v.tenant.Approvals(v.ctx)
	return err
}

func (p page) stream(v *visit, f frame) error {
	ctx, cancel := context.WithCancel(v.ctx)
	defer cancel()
	defer context.AfterFunc(v.service.Drained(), cancel)()
	var events <-chan agent.Event
	if p.follows {
		after, _ := strconv.ParseInt(v.Form.Get("after"), 10, 64)
		events = follow(ctx, v.session, max(after, 0))
	}
	shown, next, beats := "", time.After(0), time.Tick(heartbeat)
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-beats:
			err = v.send("", "beat", "")
		case e, open := <-events:
			if !open {
				return nil
			}
			err = v.sendEvent(e)
		case <-next:
			began, html := time.Now(), ""
			if html, err = p.current(v, &f); err == nil && html != shown {
				shown, err = html, v.send("", "page", html)
			}
			next = time.After(refresh + 4*time.Since(began)) // a slow page must not keep the server busy
		}
		if tenancy.CodeOf(err) != "" && shown != "" {
			return nil // the browser asks again, and is told why
		} else if err != nil {
			return err
		}
	}
}

func (p page) current(v *visit, f *frame) (string, error) {
	if err := v.findSession(); err != nil {
		return "", err
	}
	if err := p.fill(v, f); err != nil {
		return "", err
	}
	defer func() { f.Waiting = nil }() // their inputs may be large, and a stream lasts
	return execute(p.name, "app", f)
}

func (v *visit) send(id, event, html string) error {
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no")
	if id != "" {
		id = "id: " + id + "\n"
	}
	_, err := fmt.Fprintf(v.w, "%sevent: %s\ndata: %s\n\n", id, event, rawjson.Must(html))
	v.flush()
	return err
}
