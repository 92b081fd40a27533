package records

import (
	"context"
	"encoding/json"
	"time"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Tenant is a tenant's row, without its key.
type Tenant struct {
	ID string `json:"id"`
	Settings
	Created time.Time `json:"created"`
	Spent   int       `json:"-"` // tokens
}

// Settings is what the operator allows a tenant.
type Settings struct {
	Roots       []string `json:"roots"`        // the folders that it may copy from
	GitPrefixes []string `json:"git_prefixes"` // the URLs that it may clone under
	Demos       []string `json:"demos"`        // those that it may open in a playground
	TokenBudget int      `json:"token_budget"` // for all time; zero for none
	MaxSessions int      `json:"max_sessions"`
	MaxRuns     int      `json:"max_runs"` // at once
}

const selectTenants = `SELECT id, settings, tokens_spent, created FROM tenants `

func scanTenant(row database.Row) (t Tenant, err error) {
	var settings string
	var created int64
	if err := row.Scan(&t.ID, &settings, &t.Spent, &created); err != nil {
		return t, err
	}
	t.Created = time.UnixMicro(created).UTC()
	return t, json.Unmarshal([]byte(settings), &t.Settings)
}

// Tenant returns one by its id.
func (s Store) Tenant(ctx context.Context, id string) (Tenant, error) {
	return scanTenant(s.db.QueryRow(ctx, selectTenants+`WHERE id = $1`, id))
}

// TenantWithKey returns one by its key's hash.
func (s Store) TenantWithKey(ctx context.Context, hash string) (Tenant, error) {
	return scanTenant(s.db.QueryRow(ctx, selectTenants+`WHERE key_hash = $1`, hash))
}

// TenantWithShipKey returns one by the hash of its key that can only ship.
func (s Store) TenantWithShipKey(ctx context.Context, hash string) (Tenant, error) {
	return scanTenant(s.db.QueryRow(ctx, selectTenants+`WHERE ship_key_hash = $1 AND key_hash IS NOT NULL`, hash))
}

// Tenants lists them all, by id.
func (s Store) Tenants(ctx context.Context) ([]Tenant, error) {
	return database.Collect(ctx, s.db, scanTenant, selectTenants+`ORDER BY id`)
}

// TenantIDs asks only for what the tables of every version have.
func (s Store) TenantIDs(ctx context.Context) ([]string, error) {
	return database.Collect(ctx, s.db, database.One[string], `SELECT id FROM tenants`)
}

// AddTenant adds nothing if the id is taken.
func (s Store) AddTenant(ctx context.Context, id, keyHash string, settings Settings) (added bool, err error) {
	const insert = `INSERT INTO tenants (id, key_hash, settings, created) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	rows, err := s.db.Exec(ctx, insert, id, keyHash, string(rawjson.Must(settings)), time.Now().UnixMicro())
	return rows > 0, err
}

// SetSettings replaces a tenant's.
func (s Store) SetSettings(ctx context.Context, id string, settings Settings) error {
	return s.exec(ctx, `UPDATE tenants SET settings = $2 WHERE id = $1`, id, string(rawjson.Must(settings)))
}

// SetKey replaces a tenant's key. With an empty hash it has none, and gets no more sessions.
func (s Store) SetKey(ctx context.Context, id, hash string) error {
	return s.exec(ctx, `UPDATE tenants SET key_hash = NULLIF($2, '') WHERE id = $1`, id, hash)
}

// SetShipKey replaces a tenant's key that can only ship.
func (s Store) SetShipKey(ctx context.Context, id, hash string) error {
	return s.exec(ctx, `UPDATE tenants SET ship_key_hash = $2 WHERE id = $1`, id, hash)
}

// Charge adds to what a tenant has spent.
func (s Store) Charge(ctx context.Context, id string, tokens int) error {
	return s.exec(ctx, `UPDATE tenants SET tokens_spent = tokens_spent + $2 WHERE id = $1`, id, tokens)
}

// DeleteTenant removes its row, and the last traces of the rows that went before it.
func (s Store) DeleteTenant(ctx context.Context, id string) error {
	defer s.db.EmptyLog(ctx)
	return s.exec(ctx, `DELETE FROM tenants WHERE id = $1`, id)
}
