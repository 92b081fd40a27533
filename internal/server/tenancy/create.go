package tenancy

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/rawjson"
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
	spec, err := t.admit(o)
	if err = cmp.Or(s.Ready(ctx), err); err != nil {
		return nil, "", err
	}
	s.sweep(ctx, t.ID)

	n := &Session{
		ID: ident.New(), Tenant: t.ID, Workspace: spec.Name, Kind: string(spec.Kind), Bundle: o.Bundle, Status: "new",
		Created: time.Now().UTC().Truncate(time.Microsecond), visitor: t.caller.visitor, service: s, caller: t.caller,
	}
	token = newSecret(tokenPrefix)
	making, finish := n.claimMaking(ctx)
	if err := n.reserve(ctx, t, token); err != nil {
		finish()
		return nil, "", err
	}
	err = n.furnish(making, spec, o)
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

// admit applies the policy and the tenant's settings to what was asked for.
func (t *Tenant) admit(o Order) (copies.Spec, error) {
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

// reserve counts the session against the cap before any copying, so that many at once cannot pass it.
func (n *Session) reserve(ctx context.Context, t *Tenant, token string) error {
	limit := t.MaxSessions
	return t.inTurn(ctx, func(tx *sql.Tx) error {
		var held int
		const count = `SELECT (SELECT count(*) FROM sessions WHERE tenant = $1) FROM tenants WHERE id = $1 AND key_hash IS NOT NULL`
		switch err := tx.QueryRowContext(ctx, count, n.Tenant).Scan(&held); {
		case errors.Is(err, sql.ErrNoRows): // it is being deleted
			return notFound("tenant", n.Tenant)
		case err != nil:
			return err
		case held >= limit:
			return &Error{OverLimit, fmt.Sprintf("the tenant has its limit of %d sessions", limit), "delete one"}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO sessions (id, tenant, visitor, token_hash, workspace, workspace_kind, bundle, details, created)
			VALUES ($1, $2, $3, $4, $5, $6, $7, '{}', $8)`, n.ID, n.Tenant, n.visitor, hash(token), n.Workspace, n.Kind, n.Bundle, n.Created.UnixMicro())
		return err
	})
}

// furnish makes the copy and the conversation, and sees that the workspace opens.
func (n *Session) furnish(ctx context.Context, spec copies.Spec, o Order) (err error) {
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
	n.Details = Details{spec.Ref, made.Files, made.Bytes, made.Skipped}
	if err := s.store.Create(ctx, agent.Conversation{ID: n.ID, Workspace: n.Dir()}); err != nil {
		return err
	}
	d, err := n.use(ctx)
	if err != nil {
		return err
	}
	defer d.Leave()
	changed, err := s.db.Exec(ctx, `UPDATE sessions SET ready = 1, details = $2 WHERE id = $1`, n.ID, string(rawjson.Must(n.Details)))
	if err == nil && changed == 0 { // another process is deleting the tenant
		err = notFound("tenant", n.Tenant)
	}
	return err
}
