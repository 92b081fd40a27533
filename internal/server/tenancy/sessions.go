package tenancy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/text/ident"
)

// Session is a private copy and its conversation, as one caller reaches them.
type Session struct {
	records.Session

	Title  string       `json:"title"`
	Status agent.Status `json:"status"` // of its last run, or "new"
	Usage  model.Usage  `json:"usage"`
	Seq    int64        `json:"seq"` // of its last event

	service *Service
	caller  Caller
}

// statusNew is that of a session which has had no run.
const statusNew agent.Status = "new"

// sessions returns those that a filter chooses, whoever may reach them.
func (s *Service) sessions(ctx context.Context, c Caller, f records.Filter) (found []*Session, err error) {
	rows, err := s.records.Sessions(ctx, f)
	for _, row := range rows {
		found = append(found, &Session{Session: row, service: s, caller: c})
	}
	return found, err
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
	row, err := s.records.Session(ctx, records.WithID(id))
	if err == nil && (cmp.Or(tenant, row.Tenant) != row.Tenant || !c.reaches(row)) {
		err = records.ErrNotFound
	}
	return &Session{Session: row, service: s, caller: c}, ifMissing(err, notFound("session", id))
}

func (c Caller) reaches(n records.Session) bool {
	return c.Admin || c.Tenant == n.Tenant && cmp.Or(c.visitor, n.Visitor) == n.Visitor && cmp.Or(c.session, n.ID) == n.ID
}

func (n *Session) summarise(ctx context.Context) error {
	queued, err := n.service.runner.Queued(ctx, n.Tenant, n.ID) // first, so that a run which ends in between is not missed
	if err != nil {
		return err
	}
	c, err := n.service.store.Get(ctx, n.ID)
	if queued {
		c.Status = agent.Running
	}
	n.Title, n.Status, n.Usage, n.Seq = c.Title, cmp.Or(c.Status, statusNew), c.Usage, c.Seq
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
	page, err = t.service.sessions(ctx, t.caller, records.Page(t.ID, t.caller.visitor, before, id, limit+1))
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
	var patch bytes.Buffer
	err := n.service.inTurn(ctx, costly{n.Tenant, "diff"}, func() error { return copies.Diff(ctx, &patch, n.aside("snapshot"), n.Dir()) })
	if err == nil {
		_, err = patch.WriteTo(w)
	}
	return refusalOf(err, "mend that in the copy, and ask again")
}

// NewToken ends the session's token, and returns another.
func (n *Session) NewToken(ctx context.Context) (string, error) {
	token := newSecret(tokenPrefix)
	return token, n.service.records.SetToken(ctx, n.ID, hash(token))
}
