// Package records is the server's tables: tenants, sessions, approvals and a cluster's runs.
// With package trail it has all of the server's SQL, and decides nothing about who may do what.
package records

import (
	"context"
	"database/sql"

	"github.com/basisd/basisd/internal/store/database"
)

// ErrNotFound is a row that is not there.
var ErrNotFound = sql.ErrNoRows

// Store reads and writes the tables. It is safe for concurrent use.
type Store struct {
	db   *database.DB
	Node string // this machine's name, if others share the database
}

// New returns the store in a database.
func New(db *database.DB) Store { return Store{db: db} }

// Ping fails if the tables cannot be written, or are damaged. It is cheap enough for anyone to cause.
func (s Store) Ping(ctx context.Context) error { return s.db.Check(ctx) }

func (s Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.db.Exec(ctx, statement, args...)
	return err
}

// change is exec for a statement that must find its row.
func (s Store) change(ctx context.Context, statement string, args ...any) error {
	changed, err := s.db.Exec(ctx, statement, args...)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// inTurn runs a transaction while no other node runs one for the tenant, so that a count holds until it is acted on.
func (s Store) inTurn(ctx context.Context, tenant string, change func(*sql.Tx) error) error {
	return s.db.Write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE tenants SET created = created WHERE id = $1`, tenant); err != nil {
			return err
		}
		return change(tx)
	})
}
