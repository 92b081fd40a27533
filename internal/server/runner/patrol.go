package runner

import (
	"slices"
	"time"
)

const patrolInterval = 2 * time.Second

// patrol is each node's regular look at the cluster's runs. It never rests for long, so it is also what logs an outage.
func (c *cluster) patrol() {
	cancelled, stop := c.news.Listen(cancellations)
	defer stop()
	life, ticks, down := c.node.life, time.Tick(patrolInterval), false
	for {
		var err error
		select {
		case <-life.Done():
		case <-cancelled:
		case <-ticks:
			err = c.requeueOrphans()
		}
		if err == nil {
			err = c.stopCancelled()
		}
		switch {
		case life.Err() != nil:
			return
		case err != nil && !down:
			c.log.Error("the database does not answer", "error", err)
		case err == nil && down:
			c.log.Warn("the database answers again")
		}
		down = err != nil
	}
}

func (c *cluster) requeueOrphans() error {
	orphans, err := c.records.TakeOrphans(c.node.life)
	for _, id := range orphans {
		c.log.Warn("no node has hold of a run, so it is queued again", "run", id)
		c.enqueue(c.node.life, id)
	}
	return err
}

// stopCancelled stops this node's runs that any node has been asked to cancel.
func (c *cluster) stopCancelled() error {
	cancelled, err := c.records.CancelledRuns(c.node.life)
	c.node.mu.Lock()
	defer c.node.mu.Unlock()
	for _, r := range c.node.runs {
		if slices.Contains(cancelled, r.ID) {
			r.cancel()
		}
	}
	return err
}
