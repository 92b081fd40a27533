package tenancy

import (
	"context"
	"errors"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/copies"
	"github.com/basisd/basisd/internal/database"
	"github.com/basisd/basisd/internal/loop"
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
	var err error
	for wait := time.Millisecond; ; wait *= 2 { // a message may come in between, or a node still be letting go
		if _, err = n.Cancel(ctx); err == nil {
			err = s.store.Delete(ctx, n.ID)
		}
		if !errors.Is(err, agent.ErrBusy) || wait > time.Second/2 {
			break
		}
		time.Sleep(wait)
	}
	if database.IsFull(err) { // perhaps of this very session's files
		s.clear(n.ID)
		_, _ = copies.Remove(n.Dir()), copies.Remove(n.aside("")) // tried again below
		err = s.store.Delete(ctx, n.ID)
	}
	if err != nil && !errors.Is(err, agent.ErrNotFound) {
		return n.explain(err)
	}
	if _, err := s.db.Exec(ctx, `UPDATE sessions SET ready = 0 WHERE id = $1`, n.ID); err != nil {
		return err
	}
	s.clear(n.ID)
	s.bell.ring(n.ID)
	s.bell.ring(gone + n.ID)
	if err := errors.Join(copies.Remove(n.Dir()), copies.Remove(n.aside(""))); err != nil {
		return err
	}
	_, err = s.db.Exec(ctx, `DELETE FROM sessions WHERE id = $1`, n.ID)
	return err
}

func (s *Service) removeAll(ctx context.Context, condition string, args ...any) error {
	doomed, err := database.Collect(ctx, s.db, s.scanSession(Operator), selectSessions+condition, args...)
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

// recover ends the runs that nobody is driving, and removes the sessions that were half made or half removed.
func (s *Service) recover(ctx context.Context) error {
	running, err := database.Collect(ctx, s.db, s.scanSession(Operator),
		selectSessions+`id IN (SELECT id FROM conversations WHERE status = $1) AND id NOT IN (SELECT session FROM runs)`, agent.Running)
	for _, n := range running {
		if failure := loop.Settle(ctx, herald{s.store, s}, n.ID); !errors.Is(failure, agent.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, s.removeAll(ctx, `ready = 0 AND created < $1 OR ready = 1 AND id NOT IN (SELECT id FROM conversations)`,
		time.Now().Add(-longestCopy).UnixMicro()))
}
