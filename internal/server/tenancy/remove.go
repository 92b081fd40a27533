package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/runner"
	"github.com/basisd/basisd/internal/store/database"
)

const (
	playgroundLife = 24 * time.Hour
	longestCopy    = time.Hour // after which a session that is not ready has been abandoned
)

// Delete cancels the session's run, and removes its conversation and its copy.
func (n *Session) Delete(ctx context.Context) error {
	s, ctx := n.service, context.WithoutCancel(ctx)
	if stop, making := s.making.Load(n.ID); making {
		stop.(func())()
	}
	err := runner.WhileBusy(func() error { // a message may come in between
		if _, err := n.Cancel(ctx); err != nil {
			return err
		}
		return s.store.Delete(ctx, n.ID)
	})
	if database.IsFull(err) { // perhaps of this very session's files
		s.open.Evict(n.ID)
		_, _ = copies.Remove(n.Dir()), copies.Remove(n.aside("")) // tried again below
		err = s.store.Delete(ctx, n.ID)
	}
	if err != nil && !errors.Is(err, agent.ErrNotFound) {
		return n.explain(err)
	}
	if err := s.records.SetUnready(ctx, n.ID); err != nil {
		return err
	}
	s.open.Evict(n.ID)
	s.news.Notify(n.ID)
	s.news.Notify(deleted + n.ID)
	if err := errors.Join(copies.Remove(n.Dir()), copies.Remove(n.aside(""))); err != nil {
		return err
	}
	return s.records.DeleteSession(ctx, n.ID)
}

// Remains returns the sessions that a failed Delete has left without a conversation, of those whose ids start with prefix.
func (s *Service) Remains(ctx context.Context, prefix string) ([]*Session, error) {
	return s.sessions(ctx, Operator, records.Remains(prefix))
}

func (s *Service) removeAll(ctx context.Context, f records.Filter) error {
	doomed, err := s.sessions(ctx, Operator, f)
	for _, n := range doomed {
		err = errors.Join(err, n.Delete(ctx))
	}
	return err
}

// sweep removes the playground's old copies, and a tenant's abandoned ones, which would count against its cap.
// Age is that of the row, whatever dates the files have.
func (s *Service) sweep(ctx context.Context, tenant string) {
	if !s.sweeping.TryLock() {
		return
	}
	defer s.sweeping.Unlock()
	err := s.removeAll(ctx, records.Unready(tenant, time.Now().Add(-longestCopy)))
	if s.Playground {
		err = errors.Join(err, s.removeAll(ctx, records.Older(PlaygroundTenant, time.Now().Add(-playgroundLife))))
	}
	if err != nil {
		s.Log.Error("old copies are left", "error", err)
	}
}

// recover ends the runs that nobody is driving, and removes the sessions that were half made or half removed.
func (s *Service) recover(ctx context.Context) error {
	running, err := s.records.Sessions(ctx, records.Running(""))
	for _, n := range running {
		if failure := loop.Settle(ctx, s.store, n.ID); !errors.Is(failure, agent.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, s.removeAll(ctx, records.Unready("", time.Now().Add(-longestCopy))), s.removeAll(ctx, records.HalfDeleted()))
}

// Delete removes the tenant, with its sessions and its audit log. If it fails part of the way, it can be called again.
func (t *Tenant) Delete(ctx context.Context) error {
	s := t.service
	if err := s.needAdmin(t.caller); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := t.checkNoRunElsewhere(ctx); err != nil {
		return err
	}
	running, _ := s.sessions(ctx, Operator, records.Running(t.ID))
	for _, n := range running {
		_, _ = n.Cancel(ctx) // while the key still lets followers read the end; removeAll sees to the rest
	}
	if err := s.records.SetKey(ctx, t.ID, ""); err != nil {
		return err
	}
	if err := s.removeAll(ctx, records.Of(t.ID, "")); err != nil {
		return err
	}
	if err := errors.Join(s.closeRuntime(t.ID), copies.Remove(Dir(s.DataDir, t.ID))); err != nil {
		return err
	}
	const tries = 3 // a request that was under way can add a row that still refers to the tenant
	var err error
	for range tries {
		if err = s.trail.Delete(ctx, t.ID); err != nil {
			break
		} else if err = s.records.DeleteTenant(ctx, t.ID); err == nil {
			break
		}
	}
	return err
}

// checkNoRunElsewhere finds a run that this process could not cancel, before anything is removed.
func (t *Tenant) checkNoRunElsewhere(ctx context.Context) error {
	s := t.service
	running, err := s.sessions(ctx, Operator, records.Running(t.ID))
	for _, n := range running {
		ours := s.node.Has(n.ID)
		if err = cmp.Or(err, n.summarise(ctx)); !ours && n.Status == agent.Running {
			message := fmt.Sprintf("nothing is removed, because another process has a run going in session %s", n.ID)
			return &Error{Conflict, message, "cancel it there, or delete the tenant through that server"}
		}
	}
	return err
}
