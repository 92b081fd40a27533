package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/tool"
)

// Order is a session to be made. With no Workspace its copy starts empty, and with no Bundle it is a parent.
type Order struct {
	Workspace string `json:"workspace"`
	Ref       string `json:"ref"`
	Bundle    string `json:"bundle"`

	OnProgress func(files int, bytes int64) `json:"-"`
}

// CreateSession makes a session, and returns it with the token for its tools. A refusal leaves no row and no folder.
func (t *Tenant) CreateSession(ctx context.Context, o Order) (_ *Session, token string, err error) {
	s := t.service
	spec, err := t.sourceOf(o)
	if err = cmp.Or(s.Ready(ctx), err); err != nil {
		return nil, "", err
	}
	s.sweep(ctx, t.ID)

	n := &Session{Status: statusNew, service: s, caller: t.caller, Session: records.Session{
		ID: ident.New(), Tenant: t.ID, Workspace: spec.Name, Kind: string(spec.Kind), Bundle: o.Bundle,
		Created: time.Now().UTC().Truncate(time.Microsecond), Visitor: t.caller.visitor,
	}}
	token = newSecret(tokenPrefix)
	making, finish := n.beginMaking(ctx)
	// It counts against the cap before any copying, so that many at once cannot pass it.
	if err := s.records.AddSession(ctx, n.Session, hash(token), t.MaxSessions); err != nil {
		if finish(); errors.Is(err, records.ErrFull) {
			err = t.errFull()
		}
		return nil, "", ifMissing(err, notFound("tenant", t.ID))
	}
	err = n.fill(making, spec, o)
	if making.Err() != nil && ctx.Err() == nil { // only its tenant's deletion knows of it yet, and will clear up
		finish()
		return nil, "", notFound("tenant", t.ID)
	}
	if finish(); err != nil {
		if left := n.Delete(ctx); left != nil {
			s.Log.Error("a refused session is left to be swept", "session", n.ID, "error", left)
		}
		return nil, "", err
	}
	return n, token, nil
}

const emptyKind copies.Kind = "empty"

// sourceOf applies the policy and the tenant's settings to what was asked for.
func (t *Tenant) sourceOf(o Order) (copies.Spec, error) {
	if o.Bundle != "" && tool.CheckName(o.Bundle) != nil {
		return copies.Spec{}, &Error{Refused, fmt.Sprintf("there is no bundle %.80q", o.Bundle), "GET /v1/bundles lists the server's"}
	}
	if o.Workspace == "" && o.Ref == "" {
		return copies.Spec{Kind: emptyKind}, nil
	}
	policy := t.service.Policy
	spec, err := copies.Parse(o.Workspace, o.Ref)
	switch {
	case err != nil:
	case spec.Kind == copies.Path && !policy.Folders:
		return spec, &Error{Refused, "this server copies no folders", "name a demo, or have its operator set BASIS_WORKSPACE_PATHS=1"}
	case spec.Kind == copies.Git && !policy.Git:
		return spec, &Error{Refused, "this server clones no git URLs", "have its operator set BASIS_WORKSPACE_GIT=1"}
	case spec.Kind == copies.Demo && policy.Playground && !slices.Contains(t.Demos, strings.TrimPrefix(spec.Name, "demo:")):
		return spec, &Error{Refused, fmt.Sprintf("%.80s is not one of this tenant's demos", spec.Name), "GET /v1/demos lists them"}
	case !t.caller.Admin && !t.caller.local:
		spec, err = spec.Within(t.Roots, t.GitPrefixes)
	}
	return spec, refusalOf(err, "name a demo, or a folder or git URL that this tenant may use")
}

func refusalOf(err error, hint string) error {
	if refusal, ok := errors.AsType[*copies.Refusal](err); ok {
		return &Error{Refused, refusal.Reason, hint}
	}
	return err
}

// beginMaking lets Delete stop the making of a session, which would else write where that has cleared.
func (n *Session) beginMaking(ctx context.Context) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	n.service.making.Store(n.ID, func() {
		cancel()
		<-ended
	})
	return ctx, func() {
		n.service.making.Delete(n.ID)
		cancel()
		close(ended)
	}
}

// fill makes the copy and the conversation, and sees that the workspace opens.
func (n *Session) fill(ctx context.Context, spec copies.Spec, o Order) (err error) {
	s := n.service
	var made copies.Report
	if spec.Kind == emptyKind {
		err = errors.Join(os.MkdirAll(n.Dir(), 0o700), os.MkdirAll(n.aside("snapshot"), 0o700))
	} else {
		made, err = copies.Make(ctx, spec, n.Dir(), n.aside("snapshot"), copies.Options{
			MaxBytes: s.MaxBytes, MaxFiles: s.MaxFiles, Never: []string{s.DataDir, s.ConfigDir}, OnProgress: o.OnProgress,
		})
	}
	if err != nil {
		return refusalOf(err, "mend that, or name another source")
	}
	n.Details = records.Details{Ref: spec.Ref, Files: made.Files, Bytes: made.Bytes, Skipped: made.Skipped}
	if err := s.store.Create(ctx, agent.Conversation{ID: n.ID, Workspace: n.Dir()}); err != nil {
		return err
	}
	_, release, err := n.use(ctx)
	if err != nil {
		return err
	}
	defer release()
	return ifMissing(s.records.SetReady(ctx, n.ID, n.Details), notFound("tenant", n.Tenant)) // another process is deleting the tenant
}
