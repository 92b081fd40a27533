// Package trail is the server's side of the audit log. It stores the lines that a team's machines ship, and keeps
// one index over those and over the logs on its own disk. Every query is answered from that index, which can be made again.
//
// It decides nothing about who may see what.
package trail

import (
	"context"
	"database/sql"
	"sync"

	"github.com/basisd/basisd/internal/store/database"
)

// Store is the trail in a database. It is safe for concurrent use, by several processes too.
type Store struct {
	db      *database.DB
	dataDir string
	search  dialect
	turns   sync.Map // each tenant to a channel with one place, so that this process does not do the same work twice
}

// New returns the store. The logs that it is asked to index are all within dataDir.
func New(db *database.DB, dataDir string) *Store {
	s := &Store{db: db, dataDir: dataDir, search: sqlite}
	if db.Pool != nil {
		s.search = postgres
	}
	return s
}

// Origin is where a tenant's calls were made.
type Origin string

// The origins.
const (
	Sessions Origin = "sessions" // in private copies
	Machines Origin = "machines" // which shipped them
	Home     Origin = "home"     // by the server's own user, outside any copy
)

// Log is a log's folder on the server's disk.
type Log struct {
	Dir    string
	Origin Origin
}

// write runs a change to a tenant's index while no other process makes one. It fails if the tenant is gone.
func (s *Store) write(ctx context.Context, tenant string, change func(*sql.Tx) error) error {
	return s.db.Write(ctx, func(tx *sql.Tx) error {
		const lock = `UPDATE tenants SET created = created WHERE id = $1 RETURNING id`
		if _, err := database.One[string](tx.QueryRowContext(ctx, lock, tenant)); err != nil {
			return err
		}
		return change(tx)
	})
}
