package tenancy

import (
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/database"
)

const patrolInterval = 2 * time.Second

// patrol is each node's round of the cluster's runs. It never rests for long, so it is also what logs an outage.
func (s *Service) patrol() {
	rung, stop := s.bell.listen(cancellations)
	defer stop()
	ticks, down := time.Tick(patrolInterval), false
	for {
		var err error
		select {
		case <-s.life.Done():
		case <-rung:
		case <-ticks:
			err = s.rescueOrphans()
		}
		if err == nil {
			err = s.stopCancelled()
		}
		switch {
		case s.life.Err() != nil:
			return
		case err != nil && !down:
			s.Log.Error(ErrDown.Message, "error", err)
		case err == nil && down:
			s.Log.Warn("the database answers again")
		}
		down = err != nil
	}
}

// rescueOrphans finds a job for each run that nobody holds. The update gives a run to just one of the nodes that try.
func (s *Service) rescueOrphans() error {
	// One that has only been waiting its turn has not been rescued.
	const take = `UPDATE runs SET due = ` + database.Now + ` + $1, rescues = rescues + (c.status = 'running')::int FROM conversations c
		WHERE c.id = session AND due < ` + database.Now + ` AND c.lease_until < ` + database.Now + ` RETURNING runs.id`
	orphans, err := database.Collect(s.life, s.db, scanText, take, pickUpTime.Microseconds())
	for _, run := range orphans {
		s.Log.Warn("no node has hold of a run, so it is queued again", "run", run)
		_ = s.queue.Add(s.life, run) // else it falls due again
	}
	return err
}

// stopCancelled stops this node's runs that any node has been asked to cancel.
func (s *Service) stopCancelled() error {
	cancelled, err := database.Collect(s.life, s.db, scanText, `SELECT id FROM runs WHERE cancelled = 1`)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runs {
		if slices.Contains(cancelled, r.id) {
			r.cancel()
		}
	}
	return err
}
