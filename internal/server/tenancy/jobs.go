package tenancy

import (
	"context"

	"github.com/basisd/basisd/agent"
)

// job is work on a session that this process is doing.
type job struct {
	cancel context.CancelFunc
	ended  chan struct{}
}

// stop cancels the job, and waits for it to end.
func (j *job) stop(ctx context.Context) {
	j.cancel()
	select {
	case <-j.ended:
	case <-ctx.Done():
	}
}

// run is a job that answers a message.
type run struct {
	job
	tenant, id string
	over       bool // its last event may have been seen, and it is letting go; guarded by the service's lock
}

// runsOf counts a tenant's runs. The caller holds the lock.
func (s *Service) runsOf(tenant string) (n int) {
	for _, r := range s.runs {
		if r.tenant == tenant && !r.over {
			n++
		}
	}
	return n
}

// claim takes the session's one place for a run in this process, unless refuse, which is called under the lock, objects.
func (n *Session) claim(id string, refuse func() error) (_ context.Context, finish func(), err error) {
	s := n.service
	s.mu.Lock()
	defer s.mu.Unlock()
	// Whoever has seen a run's last event may send at once, while that run is still letting go.
	for last := s.runs[n.ID]; last != nil && last.over; last = s.runs[n.ID] {
		s.mu.Unlock()
		<-last.ended
		s.mu.Lock()
	}
	switch {
	case s.draining:
		return nil, nil, errDraining
	case s.runs[n.ID] != nil:
		return nil, nil, errBusy
	}
	if err := refuse(); err != nil {
		return nil, nil, err
	}
	life, cancel := context.WithCancel(s.life)
	r := &run{job: job{cancel, make(chan struct{})}, tenant: n.Tenant, id: id}
	s.runs[n.ID] = r
	s.running.Add(1)
	s.metrics.running.Inc()
	return life, func() {
		s.mu.Lock()
		delete(s.runs, n.ID)
		s.mu.Unlock()
		cancel()
		s.metrics.running.Dec()
		close(r.ended)
		s.running.Done()
	}, nil
}

// claimMaking lets Delete stop the making of a session, which would else write where that has cleared.
func (n *Session) claimMaking(ctx context.Context) (_ context.Context, finish func()) {
	s := n.service
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel, make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.making[n.ID] = j
	return ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.making, n.ID)
		cancel()
		close(j.ended)
	}
}

// expect marks a run as over when its last event is about to be stored.
func (s *Service) expect(session string, e agent.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// There is no run if the caller of Converse is driving. A run first ends the one that a crash left.
	if r := s.runs[session]; r != nil && e.Type == agent.RunFinished && e.RunID == r.id {
		r.over = true
	}
}
