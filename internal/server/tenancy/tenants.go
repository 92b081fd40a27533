package tenancy

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

var tenantID = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// Tenant is a tenant, as one caller reaches it.
type Tenant struct {
	ID string `json:"id"`
	Settings
	Created time.Time `json:"created"`

	spent   int
	service *Service
	caller  Caller
}

const selectTenants = `SELECT id, settings, tokens_spent, created FROM tenants`

func (s *Service) scanTenant(c Caller) func(database.Row) (*Tenant, error) {
	return func(row database.Row) (*Tenant, error) {
		t := &Tenant{service: s, caller: c}
		var settings string
		var created int64
		if err := row.Scan(&t.ID, &settings, &t.spent, &created); err != nil {
			return nil, err
		}
		t.Created = time.UnixMicro(created).UTC()
		return t, json.Unmarshal([]byte(settings), &t.Settings)
	}
}

// Tenant returns a tenant to the admin, or to itself.
func (s *Service) Tenant(ctx context.Context, c Caller, id string) (*Tenant, error) {
	if err := c.needOwner(); err != nil {
		return nil, err
	}
	return s.tenant(ctx, c, id)
}

// OwnTenant returns the one tenant that a caller belongs to. The admin has none, and a session's token does not reach it.
func (s *Service) OwnTenant(ctx context.Context, c Caller) (*Tenant, error) {
	if c.Admin {
		return nil, &Error{Forbidden, "the admin token belongs to no tenant", "use a tenant's key"}
	}
	return s.Tenant(ctx, c, c.Tenant)
}

func (s *Service) tenant(ctx context.Context, c Caller, id string) (*Tenant, error) {
	if !c.Admin && c.Tenant != id || !tenantID.MatchString(id) {
		return nil, notFound("tenant", id)
	}
	t, err := s.scanTenant(c)(s.db.QueryRow(ctx, selectTenants+` WHERE id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		err = notFound("tenant", id)
	}
	return t, err
}

// Tenants lists them all, by id.
func (s *Service) Tenants(ctx context.Context, c Caller) ([]*Tenant, error) {
	if err := s.needAdmin(c); err != nil {
		return nil, err
	}
	return database.Collect(ctx, s.db, s.scanTenant(c), selectTenants+` ORDER BY id`)
}

// CreateTenant adds a tenant, and returns its key, which is not stored.
func (s *Service) CreateTenant(ctx context.Context, c Caller, id string, settings Settings) (key string, err error) {
	if err := s.needAdmin(c); err != nil {
		return "", err
	}
	if id == DevTenant { // or its key would open the operator's own copies
		return "", &Error{Conflict, "the tenant dev is kept for `basisd dev` and `basisd run`", "choose another id"}
	}
	return s.addTenant(ctx, id, settings)
}

func (s *Service) addTenant(ctx context.Context, id string, settings Settings) (key string, err error) {
	if err := settings.settle(); err != nil {
		return "", err
	}
	if !tenantID.MatchString(id) {
		return "", &Error{BadRequest, fmt.Sprintf("%.80q cannot be a tenant's id", id), "use 1 to 63 of a-z, 0-9, _ and -, starting with a letter or a digit"}
	}
	key = newSecret(keyPrefix)
	added, err := s.db.Exec(ctx, `INSERT INTO tenants (id, key_hash, settings, created) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		id, hash(key), string(rawjson.Must(settings)), time.Now().UnixMicro())
	if err == nil && added == 0 {
		err = &Error{Conflict, fmt.Sprintf("there is already a tenant %q", id), "choose another id"}
	}
	return key, err
}

// Provide makes the tenant dev or playground, unless it is there. Nobody is given its key.
func (s *Service) Provide(ctx context.Context, id string) (*Tenant, error) {
	settings := Settings{MaxSessions: 1000, MaxRuns: 16}
	if id == PlaygroundTenant {
		settings.TokenBudget = playgroundTokens
		for _, demo := range copies.Demos() {
			settings.Demos = append(settings.Demos, demo.Name)
		}
	}
	_, err := s.addTenant(ctx, id, settings)
	if err != nil && CodeOf(err) != Conflict {
		return nil, err
	}
	return s.tenant(ctx, Operator, id)
}

// Save stores a change to the tenant's Settings.
func (t *Tenant) Save(ctx context.Context) error {
	if err := cmp.Or(t.service.needAdmin(t.caller), t.settle()); err != nil {
		return err
	}
	_, err := t.service.db.Exec(ctx, `UPDATE tenants SET settings = $2 WHERE id = $1`, t.ID, string(rawjson.Must(t.Settings)))
	return err
}

// NewKey ends the tenant's key, and returns another.
func (t *Tenant) NewKey(ctx context.Context) (string, error) {
	if err := t.caller.needKey(); err != nil {
		return "", err
	}
	key := newSecret(keyPrefix)
	_, err := t.service.db.Exec(ctx, `UPDATE tenants SET key_hash = $2 WHERE id = $1`, t.ID, hash(key))
	return key, err
}

// Usage is what a tenant has used, against its caps.
type Usage struct {
	Tokens      int `json:"tokens"`
	TokenBudget int `json:"token_budget"`
	Sessions    int `json:"sessions"`
	Runs        int `json:"runs"` // going now
}

// Usage counts the tokens of deleted sessions too.
func (t *Tenant) Usage(ctx context.Context) (Usage, error) {
	if err := t.caller.needKey(); err != nil {
		return Usage{}, err
	}
	t.service.mu.Lock()
	u := Usage{Tokens: t.spent, TokenBudget: t.TokenBudget, Runs: t.service.runsOf(t.ID)}
	t.service.mu.Unlock()
	const count = `SELECT count(*), (SELECT count(*) FROM runs WHERE tenant = $1) FROM sessions WHERE tenant = $1`
	var accepted int
	err := t.service.db.QueryRow(ctx, count, t.ID).Scan(&u.Sessions, &accepted)
	if t.service.shared() {
		u.Runs = accepted
	}
	return u, err
}

// inTurn runs a transaction while no other node runs one for the tenant, so that a count holds until it is acted on.
func (t *Tenant) inTurn(ctx context.Context, change func(*sql.Tx) error) error {
	return t.service.db.Write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE tenants SET created = created WHERE id = $1`, t.ID); err != nil {
			return err
		}
		return change(tx)
	})
}

// Dir returns the folder that holds all of a tenant's files.
func Dir(dataDir, tenant string) string { return filepath.Join(dataDir, "tenants", tenant) }
