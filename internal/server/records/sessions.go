package records

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Session is a session's row, without its token. It is ready from when its copy is made until its deletion begins.
type Session struct {
	ID        string `json:"session_id"`
	Tenant    string `json:"tenant"`
	Workspace string `json:"workspace"`
	Kind      string `json:"workspace_kind"`
	Bundle    string `json:"bundle,omitempty"`
	Details
	Created time.Time `json:"created"`
	Visitor string    `json:"-"` // who made it, in a playground
}

// Details says what was copied.
type Details struct {
	Ref     string   `json:"ref,omitempty"`
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Skipped []string `json:"skipped,omitempty"`
}

// Filter chooses sessions.
type Filter struct {
	condition string
	args      []any
}

func where(condition string, args ...any) Filter { return Filter{condition, args} }

// WithID chooses a session, if it is ready.
func WithID(id string) Filter { return where(`id = $1 AND ready = 1`, id) }

// WithToken chooses a session by its token's hash, if it is ready.
func WithToken(hash string) Filter { return where(`token_hash = $1 AND ready = 1`, hash) }

// AnyReady chooses one session that is ready.
func AnyReady() Filter { return where(`ready = 1 LIMIT 1`) }

// Of chooses all of a tenant's or, given a visitor, all of that one's.
func Of(tenant, visitor string) Filter {
	return where(`tenant = $1 AND $2 IN ('', visitor)`, tenant, visitor)
}

// Page is Of for those that are ready, the newest first, after the one with the given time and id.
func Page(tenant, visitor string, created int64, id string, limit int) Filter {
	return where(`tenant = $1 AND $2 IN ('', visitor) AND ready = 1 AND (created, id) < ($3, $4)
		ORDER BY created DESC, id DESC LIMIT $5`, tenant, visitor, created, id, limit)
}

// Older chooses a tenant's that were made before a time.
func Older(tenant string, than time.Time) Filter {
	return where(`tenant = $1 AND created < $2`, tenant, than.UnixMicro())
}

// Unready chooses a tenant's, or with "" anyone's, that were made before a time and are not ready.
func Unready(tenant string, before time.Time) Filter {
	return where(`$1 IN ('', tenant) AND ready = 0 AND created < $2`, tenant, before.UnixMicro())
}

// HalfDeleted chooses those that are ready, and have no conversation.
func HalfDeleted() Filter { return where(`ready = 1 AND id NOT IN (SELECT id FROM conversations)`) }

// Remains chooses those that have no conversation, and an id that starts with prefix.
func Remains(prefix string) Filter {
	return where(`substr(id, 1, $1) = $2 AND id NOT IN (SELECT id FROM conversations)`, len(prefix), prefix)
}

// Running chooses a tenant's, or with "" anyone's, whose run has begun and not ended, and is not in a cluster's queue.
func Running(tenant string) Filter {
	return where(`$1 IN ('', tenant) AND id IN (SELECT id FROM conversations WHERE status = 'running')
		AND id NOT IN (SELECT session FROM runs)`, tenant)
}

const selectSessions = `SELECT id, tenant, visitor, workspace, workspace_kind, bundle, details, created FROM sessions WHERE `

func scanSession(row database.Row) (n Session, err error) {
	var details string
	var created int64
	if err := row.Scan(&n.ID, &n.Tenant, &n.Visitor, &n.Workspace, &n.Kind, &n.Bundle, &details, &created); err != nil {
		return n, err
	}
	n.Created = time.UnixMicro(created).UTC()
	return n, json.Unmarshal([]byte(details), &n.Details)
}

// Session returns the first that a filter chooses.
func (s Store) Session(ctx context.Context, f Filter) (Session, error) {
	return scanSession(s.db.QueryRow(ctx, selectSessions+f.condition, f.args...))
}

// Sessions returns all that a filter chooses.
func (s Store) Sessions(ctx context.Context, f Filter) ([]Session, error) {
	return database.Collect(ctx, s.db, scanSession, selectSessions+f.condition, f.args...)
}

// CountSessions counts a tenant's, ready or not.
func (s Store) CountSessions(ctx context.Context, tenant string) (int, error) {
	return database.One[int](s.db.QueryRow(ctx, `SELECT count(*) FROM sessions WHERE tenant = $1`, tenant))
}

// ErrFull is a tenant that has its limit of sessions.
var ErrFull = errors.New("the tenant has its limit of sessions")

// AddSession adds one that is not ready, if its tenant has a key and fewer than limit.
func (s Store) AddSession(ctx context.Context, n Session, tokenHash string, limit int) error {
	return s.inTurn(ctx, n.Tenant, func(tx *sql.Tx) error {
		const count = `SELECT (SELECT count(*) FROM sessions WHERE tenant = $1) FROM tenants WHERE id = $1 AND key_hash IS NOT NULL`
		if held, err := database.One[int](tx.QueryRowContext(ctx, count, n.Tenant)); err != nil {
			return err
		} else if held >= limit {
			return ErrFull
		}
		const insert = `INSERT INTO sessions (id, tenant, visitor, token_hash, workspace, workspace_kind, bundle, details, created)
			VALUES ($1, $2, $3, $4, $5, $6, $7, '{}', $8)`
		_, err := tx.ExecContext(ctx, insert, n.ID, n.Tenant, n.Visitor, tokenHash, n.Workspace, n.Kind, n.Bundle, n.Created.UnixMicro())
		return err
	})
}

// SetReady fails with [ErrNotFound] if the session has been deleted meanwhile.
func (s Store) SetReady(ctx context.Context, id string, d Details) error {
	return s.change(ctx, `UPDATE sessions SET ready = 1, details = $2 WHERE id = $1`, id, string(rawjson.Must(d)))
}

// SetUnready takes a session out of use, and withdraws its questions.
func (s Store) SetUnready(ctx context.Context, id string) error {
	if err := s.exec(ctx, `UPDATE sessions SET ready = 0 WHERE id = $1`, id); err != nil {
		return err
	}
	return s.exec(ctx, `DELETE FROM approvals WHERE session = $1`, id)
}

// SetToken replaces a session's token.
func (s Store) SetToken(ctx context.Context, id, hash string) error {
	return s.exec(ctx, `UPDATE sessions SET token_hash = $2 WHERE id = $1`, id, hash)
}

// DeleteSession removes its row.
func (s Store) DeleteSession(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM sessions WHERE id = $1`, id)
}
