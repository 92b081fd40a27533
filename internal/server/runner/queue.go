package runner

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// runsAtOnce is how many one node takes. They mostly wait, for a model.
const runsAtOnce = 200

// job only says that a run needs a node. The run's own row says whether it is done, and its conversation's
// lease who has it, so a job may be doubled or lost. That is why River neither retries one nor can end a run.
type job struct {
	Run string `json:"run"`
}

func (job) Kind() string { return "basisd_run" }

func (c *cluster) Start(ctx context.Context) error {
	driver, quiet := riverpgxv5.New(c.db.Pool), slog.New(slog.DiscardHandler) // /readyz tells of a database that is down
	err := c.db.Alone(ctx, func(ctx context.Context) error {
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("making the queue's tables: %w", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, j *river.Job[job]) error {
		c.work(j.Args.Run)
		return nil
	}))
	c.queue, err = river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: runsAtOnce}}, Workers: workers, Logger: quiet,
		JobTimeout:  24 * time.Hour, // which work ignores: it only lets River tidy away a dead node's jobs
		MaxAttempts: 1, FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour,
		Middleware:                  []rivertype.Middleware{river.JobInsertMiddlewareFunc(dueAtOnce)},
	})
	if err != nil {
		return err
	}
	go c.patrol()
	return c.queue.Start(context.WithoutCancel(ctx))
}

// dueAtOnce dates jobs in the past. River would date them by this node's clock, and then wait for the database's to get there.
// Its own option for the date would leave a job to its scheduler, which takes seconds.
func dueAtOnce(
	ctx context.Context, jobs []*rivertype.JobInsertParams, insert func(context.Context) ([]*rivertype.JobInsertResult, error),
) ([]*rivertype.JobInsertResult, error) {
	for _, j := range jobs {
		j.ScheduledAt = new(time.Unix(0, 0))
	}
	return insert(ctx)
}

// enqueue asks for a node to make a run. If that fails, a patrol asks again.
func (c *cluster) enqueue(ctx context.Context, run string) { _, _ = c.queue.Insert(ctx, job{run}, nil) }

func (c *cluster) Stop(ctx context.Context) {
	if c.queue != nil {
		_ = c.queue.Stop(ctx)
	}
}
