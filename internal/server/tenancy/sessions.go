package tenancy

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/ident"
)

// Session is a private copy and its conversation, as one caller reaches them.
type Session struct {
	ID        string `json:"session_id"`
	Tenant    string `json:"tenant"`
	Workspace string `json:"workspace"`
	Kind      string `json:"workspace_kind"`
	Bundle    string `json:"bundle,omitempty"`
	Details
	Created time.Time `json:"created"`

	Title  string       `json:"title"`
	Status agent.Status `json:"status"` // of its last run, or "new"
	Usage  model.Usage  `json:"usage"`
	Seq    int64        `json:"seq"` // of its last event

	visitor string
	service *Service
	caller  Caller
}

// Details says what was copied.
type Details struct {
	Ref     string   `json:"ref,omitempty"`
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Skipped []string `json:"skipped,omitempty"`
}

const selectSessions = `SELECT id, tenant, visitor, workspace, workspace_kind, bundle, details, created FROM sessions WHERE `

func (s *Service) scanSession(c Caller) func(database.Row) (*Session, error) {
	return func(row database.Row) (*Session, error) {
		n := &Session{service: s, caller: c}
		var details string
		var created int64
		if err := row.Scan(&n.ID, &n.Tenant, &n.visitor, &n.Workspace, &n.Kind, &n.Bundle, &details, &created); err != nil {
			return nil, err
		}
		n.Created = time.UnixMicro(created).UTC()
		return n, json.Unmarshal([]byte(details), &n.Details)
	}
}

// sessionsWhere finds sessions for the service's own use: they are not held to any caller.
func (s *Service) sessionsWhere(ctx context.Context, condition string, args ...any) ([]*Session, error) {
	return database.Collect(ctx, s.db, s.scanSession(Operator), selectSessions+condition, args...)
}

// Session returns a session to its owner. The admin may leave the tenant empty.
func (s *Service) Session(ctx context.Context, c Caller, tenant, id string) (*Session, error) {
	n, err := s.session(ctx, c, tenant, id)
	if err = cmp.Or(err, c.needOwner()); err != nil {
		return nil, err
	}
	return n, n.summarise(ctx)
}

func (s *Service) session(ctx context.Context, c Caller, tenant, id string) (*Session, error) {
	if !ident.Valid(id) {
		return nil, notFound("session", id)
	}
	n, err := s.scanSession(c)(s.db.QueryRow(ctx, selectSessions+`id = $1 AND ready = 1`, id))
	if errors.Is(err, sql.ErrNoRows) || err == nil && (cmp.Or(tenant, n.Tenant) != n.Tenant || !c.reaches(n)) {
		return nil, notFound("session", id)
	}
	return n, err
}

func (c Caller) reaches(n *Session) bool {
	return c.Admin || c.Tenant == n.Tenant && cmp.Or(c.visitor, n.visitor) == n.visitor && cmp.Or(c.session, n.ID) == n.ID
}

func (n *Session) summarise(ctx context.Context) error {
	// Asked first, so that a run which ends in between is not missed.
	var accepted bool
	if n.service.shared() {
		if err := n.service.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE session = $1)`, n.ID).Scan(&accepted); err != nil {
			return err
		}
	}
	c, err := n.service.store.Get(ctx, n.ID)
	if accepted {
		c.Status = agent.Running
	}
	n.Title, n.Status, n.Usage, n.Seq = c.Title, cmp.Or(c.Status, "new"), c.Usage, c.Seq
	if errors.Is(err, agent.ErrNotFound) { // it has just been deleted
		return nil
	}
	return err
}

// Sessions returns a page of the caller's sessions, the newest first. next is the cursor of the page after it, if there is one.
func (t *Tenant) Sessions(ctx context.Context, cursor string, limit int) (page []*Session, next string, err error) {
	before, id := int64(math.MaxInt64), ""
	if _, err := fmt.Sscanf(cursor, "%d-%s", &before, &id); cursor != "" && (err != nil || !ident.Valid(id)) {
		return nil, "", errCursor
	}
	page, err = database.Collect(ctx, t.service.db, t.service.scanSession(t.caller),
		selectSessions+`tenant = $1 AND ready = 1 AND $2 IN ('', visitor) AND (created, id) < ($3, $4) ORDER BY created DESC, id DESC LIMIT $5`,
		t.ID, t.caller.visitor, before, id, limit+1)
	if len(page) > limit {
		page = page[:limit]
		next = fmt.Sprintf("%d-%s", page[limit-1].Created.UnixMicro(), page[limit-1].ID)
	}
	for _, n := range page {
		err = cmp.Or(err, n.summarise(ctx))
	}
	return page, next, err
}

var errCursor = &Error{BadRequest, "that is not a cursor", `pass on the "next" of the page before`}

// Dir is the copy.
func (n *Session) Dir() string { return filepath.Join(Dir(n.service.DataDir, n.Tenant), "work", n.ID) }

// aside is where the session's other files are, out of its own reach.
func (n *Session) aside(name string) string {
	return filepath.Join(Dir(n.service.DataDir, n.Tenant), "sessions", n.ID, name)
}

// Diff writes a patch from the source, as it was copied, to the copy as it is.
func (n *Session) Diff(ctx context.Context, w io.Writer) error {
	held, _ := n.service.diffing.LoadOrStore(n.Tenant, make(chan struct{}, 2)) // each can take hundreds of MiB
	select {
	case held.(chan struct{}) <- struct{}{}:
		defer func() { <-held.(chan struct{}) }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return refusalOf(copies.Diff(ctx, w, n.aside("snapshot"), n.Dir()), "remove what is too large from the copy")
}

// NewToken ends the session's token, and returns another.
func (n *Session) NewToken(ctx context.Context) (string, error) {
	token := newSecret(tokenPrefix)
	_, err := n.service.db.Exec(ctx, `UPDATE sessions SET token_hash = $2 WHERE id = $1`, n.ID, hash(token))
	return token, err
}
