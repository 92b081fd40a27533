package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/notifier"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	maxRescues    = 20               // after which a run is taken to be what kills its nodes
	cancelTimeout = 30 * time.Second // enough for another node to take the run over
	cancellations = "cancellations"  // a topic
)

// ErrGivenUp is why a run is abandoned that keeps losing its node.
var ErrGivenUp = fmt.Errorf("the run was given up, having been cut off %d times", maxRescues)

// Cluster returns a runner for nodes that share a PostgreSQL. If a node is lost, another takes its runs over.
func Cluster(node *Node, p Performer, db *database.DB, news *notifier.Notifier, log hclog.Logger) Runner {
	return &cluster{node: node, Performer: p, db: db, records: records.New(db), news: news, log: log}
}

type cluster struct {
	Performer
	node    *Node
	db      *database.DB
	records records.Store
	news    *notifier.Notifier
	log     hclog.Logger
	queue   *river.Client[pgx.Tx] // nil until Start
}

func (c *cluster) Submit(ctx context.Context, r records.Run, allow func(int) error) error {
	if c.node.Draining() {
		return ErrDraining
	}
	err := c.records.AddRun(ctx, r, allow)
	if err == nil {
		c.enqueue(context.WithoutCancel(ctx), r.ID)
	}
	return err
}

// work does one job of the queue. Whatever it leaves undone, a patrol gives to another.
func (c *cluster) work(id string) {
	order, err := c.records.Run(c.node.life, id)
	if err != nil {
		return
	}
	life, r, err := c.node.claim(order, func(int) error { return nil })
	if err != nil {
		return
	}
	defer c.node.finish(r)
	switch {
	case order.Cancelled:
		err = context.Canceled
	case order.Rescues > maxRescues:
		err = ErrGivenUp
	default:
		err = WhileBusy(func() error { return c.Perform(life, order, func() {}, r.markEnding) })
		if err == nil || database.IsDown(err) || errors.Is(err, agent.ErrBusy) {
			return
		}
	}
	r.markEnding()
	c.Abandon(life, order, err)
}

func (c *cluster) Cancel(ctx context.Context, session string) (bool, error) {
	events, stop := c.news.Listen(session)
	defer stop()
	id, err := c.records.CancelRun(ctx, session)
	if errors.Is(err, records.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	c.news.Notify(cancellations)
	for deadline := time.Now().Add(cancelTimeout); time.Now().Before(deadline); events.Wait(ctx) {
		if _, err := c.records.Run(ctx, id); err != nil {
			break
		}
	}
	return true, nil
}

func (c *cluster) Count(ctx context.Context, tenant string) (int, error) {
	return c.records.CountRuns(ctx, tenant, "")
}

func (c *cluster) Queued(ctx context.Context, tenant, session string) (bool, error) {
	n, err := c.records.CountRuns(ctx, tenant, session)
	return n > 0, err
}
