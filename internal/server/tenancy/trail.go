package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/ship"
)

// Receive stores what machines have shipped, whole or not at all. Decoding can take much memory, so it waits its turn too.
func (t *Tenant) Receive(ctx context.Context, decode func() ([]ship.Batch, error)) error {
	s := t.service
	if err := t.caller.needKey(); err != nil {
		return err
	}
	err := s.inTurn(ctx, costly{t.ID, "shipment"}, func() error {
		batches, err := decode()
		if err != nil {
			return err
		}
		return s.trail.Receive(ctx, t.ID, batches)
	})
	switch {
	case errors.Is(err, trail.ErrMachines):
		return &Error{Refused, fmt.Sprintf("the tenant has its limit of %d machines", trail.MaxMachines), "ship to another tenant"}
	case errors.Is(err, trail.ErrScattered):
		return &Error{Refused, err.Error(), "send each day's lines in order"}
	case err == nil:
		select {
		case s.shipments <- t.ID:
		default: // the next query takes it up
		}
	}
	return err
}

// Reindex makes the tenant's index again, from its logs and what was shipped.
func (t *Tenant) Reindex(ctx context.Context) error {
	err := t.service.needAdmin(t.caller)
	if err == nil {
		err = t.service.trail.Reset(ctx, t.ID)
	}
	if err == nil {
		_, err = t.service.index(ctx, t.ID, time.Time{})
	}
	return err
}

func (s *Service) logs(tenant string) (logs []trail.Log) {
	for _, dir := range Logs(s.DataDir, tenant) {
		logs = append(logs, trail.Log{Dir: dir, Origin: trail.Sessions})
	}
	if tenant == DevTenant && s.Home != nil {
		logs = append(logs, trail.Log{Dir: audit.Dir(s.DataDir), Origin: trail.Home})
	}
	return logs
}

func (s *Service) index(ctx context.Context, tenant string, deadline time.Time) (trail.Progress, error) {
	progress, err := s.trail.Update(ctx, tenant, s.logs(tenant), deadline)
	return progress, ifMissing(err, notFound("tenant", tenant))
}

// trailInterval is how often every tenant's index is brought up to date, and what has expired is deleted.
const trailInterval = 10 * time.Minute

// keepTrail does that work ahead of the queries, which otherwise do it themselves.
func (s *Service) keepTrail() {
	for round := time.After(0); ; {
		var err error
		select {
		case <-s.life.Done():
			return
		case tenant := <-s.shipments:
			_, err = s.index(s.life, tenant, time.Time{})
		case <-round:
			err, round = s.tidyTrail(), time.After(trailInterval)
		}
		if err != nil && s.life.Err() == nil && CodeOf(err) != NotFound {
			s.Log.Warn("the index of calls is behind", "error", err)
		}
	}
}

func (s *Service) tidyTrail() error {
	tenants, err := s.records.TenantIDs(s.life)
	for _, tenant := range tenants {
		_, failure := s.trail.Update(s.life, tenant, s.logs(tenant), time.Time{})
		failure = cmp.Or(failure, s.trail.Expire(s.life, tenant, time.Now().Add(-cmp.Or(s.Retention, audit.DefaultRetention))))
		if !errors.Is(failure, records.ErrNotFound) { // it has just been deleted
			err = cmp.Or(err, failure)
		}
	}
	return err
}
