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
	"github.com/basisd/basisd/internal/store/database"
)

const (
	playgroundLife = 24 * time.Hour
	longestCopy    = time.Hour // after which a session that is not ready has been abandoned
)

// Delete cancels the session's run, and removes its conversation and its copy.
func (n *Session) Delete(ctx context.Context) error {
	s, ctx := n.service, context.WithoutCancel(ctx)
	s.mu.Lock()
	making := s.making[n.ID]
	s.mu.Unlock()
	if making != nil {
		making.stop(ctx)
	}
	err := whileBusy(func() error { // a message may come in between
		if _, err := n.Cancel(ctx); err != nil {
			return err
		}
		return s.store.Delete(ctx, n.ID)
	})
	if database.IsFull(err) { // perhaps of this very session's files
		s.closeDesk(n.ID)
		_, _ = copies.Remove(n.Dir()), copies.Remove(n.aside("")) // tried again below
		err = s.store.Delete(ctx, n.ID)
	}
	if err != nil && !errors.Is(err, agent.ErrNotFound) {
		return n.explain(err)
	}
	if _, err := s.db.Exec(ctx, `UPDATE sessions SET ready = 0 WHERE id = $1`, n.ID); err != nil {
		return err
	}
	s.closeDesk(n.ID)
	s.bell.ring(n.ID)
	s.bell.ring(gone + n.ID)
	if err := errors.Join(copies.Remove(n.Dir()), copies.Remove(n.aside(""))); err != nil {
		return err
	}
	_, err = s.db.Exec(ctx, `DELETE FROM sessions WHERE id = $1`, n.ID)
	return err
}

// Remains returns the sessions that a failed Delete has left without a conversation, of those whose ids start with prefix.
func (s *Service) Remains(ctx context.Context, prefix string) ([]*Session, error) {
	return s.sessionsWhere(ctx, `substr(id, 1, $1) = $2 AND id NOT IN (SELECT id FROM conversations)`, len(prefix), prefix)
}

func (s *Service) removeAll(ctx context.Context, condition string, args ...any) error {
	doomed, err := s.sessionsWhere(ctx, condition, args...)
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
	err := s.removeAll(ctx, `tenant = $1 AND ready = 0 AND created < $2`, tenant, time.Now().Add(-longestCopy).UnixMicro())
	if s.Playground {
		err = errors.Join(err, s.removeAll(ctx, `tenant = $1 AND created < $2`, PlaygroundTenant, time.Now().Add(-playgroundLife).UnixMicro()))
	}
	if err != nil {
		s.Log.Error("old copies are left", "error", err)
	}
}

// unqueuedRun is the condition on a session whose run has begun and not ended, and is no cluster's to take up.
const unqueuedRun = `id IN (SELECT id FROM conversations WHERE status = 'running') AND id NOT IN (SELECT session FROM runs)`

// recover ends the runs that nobody is driving, and removes the sessions that were half made or half removed.
func (s *Service) recover(ctx context.Context) error {
	running, err := s.sessionsWhere(ctx, unqueuedRun)
	for _, n := range running {
		if failure := loop.Settle(ctx, herald{s.store, s}, n.ID); !errors.Is(failure, agent.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, s.removeAll(ctx, `ready = 0 AND created < $1 OR ready = 1 AND id NOT IN (SELECT id FROM conversations)`,
		time.Now().Add(-longestCopy).UnixMicro()))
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
	if _, err := s.db.Exec(ctx, `UPDATE tenants SET key_hash = NULL WHERE id = $1`, t.ID); err != nil {
		return err
	}
	if err := s.removeAll(ctx, `tenant = $1`, t.ID); err != nil {
		return err
	}
	if err := errors.Join(s.closeRuntime(t.ID), copies.Remove(Dir(s.DataDir, t.ID))); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `DELETE FROM tenants WHERE id = $1`, t.ID)
	return err
}

// checkNoRunElsewhere finds a run that this process could not cancel, before anything is removed.
func (t *Tenant) checkNoRunElsewhere(ctx context.Context) error {
	s := t.service
	running, err := s.sessionsWhere(ctx, unqueuedRun+` AND tenant = $1`, t.ID)
	for _, n := range running {
		s.mu.Lock()
		ours := s.runs[n.ID] != nil
		s.mu.Unlock()
		if err = cmp.Or(err, n.summarise(ctx)); !ours && n.Status == agent.Running {
			return &Error{Conflict, fmt.Sprintf("nothing is removed, because another process has a run going in session %s", n.ID), "cancel it there, or delete the tenant through that server"}
		}
	}
	return err
}
