// Package queue hands runs to whichever node has room, as River jobs.
//
// A job only says that a run needs a driver. The run's own row says whether it is done, and its conversation's
// lease who has it, so a job may be doubled or lost. That is why River neither retries one nor can end a run.
package queue

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// runsAtOnce is how many one node takes. They mostly wait, for a model.
const runsAtOnce = 200

type job struct {
	Run string `json:"run"`
}

func (job) Kind() string { return "basisd_run" }

// Queue is one node's end of it.
type Queue struct{ client *river.Client[pgx.Tx] }

// Start has work called for each job that this node gets, until Stop.
func Start(ctx context.Context, db *database.DB, work func(run string)) (*Queue, error) {
	driver, quiet := riverpgxv5.New(db.Pool), slog.New(slog.DiscardHandler) // /readyz tells of a database that is down
	err := db.Alone(ctx, func(ctx context.Context) error {
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("making the queue's tables: %w", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, j *river.Job[job]) error {
		work(j.Args.Run)
		return nil
	}))
	client, err := river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: runsAtOnce}}, Workers: workers, Logger: quiet,
		JobTimeout:  24 * time.Hour, // which work ignores: it only lets River tidy away a dead node's jobs
		MaxAttempts: 1, FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond, CompletedJobRetentionPeriod: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	return &Queue{client}, client.Start(context.WithoutCancel(ctx))
}

// Add asks for a node to drive a run.
func (q *Queue) Add(ctx context.Context, run string) error {
	_, err := q.client.Insert(ctx, job{run}, nil)
	return err
}

// Stop takes no more jobs, and waits for those in hand until ctx ends.
func (q *Queue) Stop(ctx context.Context) { _ = q.client.Stop(ctx) }
