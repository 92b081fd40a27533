package tenancy

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
)

var tenantID = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// Tenant is a tenant, as one caller reaches it.
type Tenant struct {
	records.Tenant
	service *Service
	caller  Caller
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
	row, err := s.records.Tenant(ctx, id)
	return &Tenant{row, s, c}, ifMissing(err, notFound("tenant", id))
}

// Tenants lists them all, by id.
func (s *Service) Tenants(ctx context.Context, c Caller) (all []*Tenant, err error) {
	if err := s.needAdmin(c); err != nil {
		return nil, err
	}
	rows, err := s.records.Tenants(ctx)
	for _, row := range rows {
		all = append(all, &Tenant{row, s, c})
	}
	return all, err
}

// CreateTenant adds a tenant, and returns its key, which is not stored.
func (s *Service) CreateTenant(ctx context.Context, c Caller, id string, settings Settings) (key string, err error) {
	if err := s.needAdmin(c); err != nil {
		return "", err
	}
	if id == DevTenant { // or its key would open the operator's own copies
		return "", &Error{Conflict, "the tenant dev is kept for `basisd dev` and `basisd run`", "choose another id"}
	}
	if key, err = s.addTenant(ctx, id, settings); err != nil {
		return "", err
	} else if key == "" {
		return "", &Error{Conflict, fmt.Sprintf("there is already a tenant %q", id), "choose another id"}
	}
	return key, s.markRoots(settings)
}

// addTenant returns no key if the tenant is there already.
func (s *Service) addTenant(ctx context.Context, id string, settings Settings) (key string, err error) {
	if err := settle(&settings); err != nil {
		return "", err
	}
	if !tenantID.MatchString(id) {
		const hint = "use 1 to 63 of a-z, 0-9, _ and -, starting with a letter or a digit"
		return "", &Error{BadRequest, fmt.Sprintf("%.80q cannot be a tenant's id", id), hint}
	}
	if err := s.checkUnused(ctx, id); err != nil {
		return "", err
	}
	key = newSecret(keyPrefix)
	if added, err := s.records.AddTenant(ctx, id, hash(key), settings); !added {
		return "", err
	}
	return key, nil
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
	if _, err := s.addTenant(ctx, id, settings); err != nil {
		return nil, err
	}
	return s.tenant(ctx, Operator, id)
}

// Save stores a change to the tenant's Settings.
func (t *Tenant) Save(ctx context.Context) error {
	if err := cmp.Or(t.service.needAdmin(t.caller), settle(&t.Settings)); err != nil {
		return err
	}
	if err := t.service.records.SetSettings(ctx, t.ID, t.Settings); err != nil {
		return err
	}
	return t.service.markRoots(t.Settings)
}

// NewKey ends the tenant's key, and returns another.
func (t *Tenant) NewKey(ctx context.Context) (string, error) {
	if err := t.caller.needKey(); err != nil {
		return "", err
	}
	key := newSecret(keyPrefix)
	return key, t.service.records.SetKey(ctx, t.ID, hash(key))
}

// NewShipKey ends the tenant's key that can only ship logs, if it has one, and returns another.
func (t *Tenant) NewShipKey(ctx context.Context) (string, error) {
	if err := t.caller.needKey(); err != nil {
		return "", err
	}
	key := newSecret(shipPrefix)
	return key, t.service.records.SetShipKey(ctx, t.ID, hash(key))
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
	sessions, err := t.service.records.CountSessions(ctx, t.ID)
	runs, runsErr := t.service.runner.Count(ctx, t.ID)
	return Usage{t.Spent, t.TokenBudget, sessions, runs}, cmp.Or(err, runsErr)
}

// Dir returns the folder that holds all of a tenant's files.
func Dir(dataDir, tenant string) string { return filepath.Join(dataDir, "tenants", tenant) }
