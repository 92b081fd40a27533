package tenancy

import (
	"context"
	"errors"
	"slices"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/records"
)

// Toolbox is the tools of a session or of the [Home], as they stand.
type Toolbox struct {
	host.Status
	Trials           []Trial // the newest first
	Errors, Warnings []host.Problem
}

// inUse is a session's workspace or the Home, while it is in use.
type inUse struct {
	*host.Workspace
	asker   *Session
	trials  *trials
	release func()
}

// use opens a session's workspace or, for "", the Home.
func (t *Tenant) use(ctx context.Context, session string) (inUse, error) {
	s := t.service
	if h := t.home(); h != nil && session == "" {
		w, err := h.open(s.life)
		return inUse{w, &Session{Session: records.Session{Tenant: t.ID}, service: s}, &h.trials, func() {}}, err
	}
	n, err := s.session(ctx, t.caller, t.ID, session)
	if err != nil {
		return inUse{}, err
	}
	o, release, err := n.use(ctx)
	if err != nil {
		return inUse{}, err
	}
	return inUse{o.Workspace, n, &o.trials, release}, nil
}

// Toolbox returns a session's or, for "", the Home's. A Home that does not open has only Errors.
func (t *Tenant) Toolbox(ctx context.Context, session string) (box Toolbox, err error) {
	h := t.home()
	atHome := h != nil && session == ""
	if atHome {
		report, err := h.Inspect()
		if box.Errors, box.Warnings = report.Errors, report.Warnings; err != nil {
			box.Errors = []host.Problem{{Message: err.Error()}}
		}
	}
	at, err := t.use(ctx, session)
	if refusal, ok := errors.AsType[*Error](err); ok && atHome {
		if len(box.Errors) == 0 {
			box.Errors = []host.Problem{{Message: refusal.Message}}
		}
		return box, nil
	} else if err != nil {
		return box, err
	}
	defer at.release()
	box.Status, err = at.Status()
	box.Trials = at.trials.list()
	slices.Reverse(box.Trials)
	return box, at.asker.explain(err)
}
