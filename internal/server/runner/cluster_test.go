//go:build cluster

package runner

import (
	"context"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/notifier"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/eventstore"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	"github.com/hashicorp/go-hclog"
)

func TestAQueuedRunIsMadeCancelledOrAbandoned(t *testing.T) {
	var postgres pgtest.Shared
	t.Cleanup(postgres.Close)
	ctx := t.Context()
	db, err := database.Open(ctx, postgres.Database(t))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	rows := records.New(db)
	store, err := eventstore.New(ctx, db)
	_, addErr := rows.AddTenant(ctx, "acme", "key", records.Settings{})
	testkit.Must(t, err, addErr)
	for _, id := range []string{"a", "b"} {
		testkit.Must(t, rows.AddSession(ctx, records.Session{ID: id, Tenant: "acme"}, id, 2), store.Create(ctx, agent.Conversation{ID: id}))
	}
	script, node := newScripted(), NewNode(ctx)
	r := Cluster(node, script, db, new(notifier.Notifier), hclog.NewNullLogger())
	testkit.Must(t, r.Start(ctx))
	t.Cleanup(func() { r.Stop(context.Background()) })

	want(t, r.Submit(ctx, in("a"), anyNumber), nil)
	want(t, r.Submit(ctx, in("a"), anyNumber), agent.ErrBusy)
	want(t, r.Submit(ctx, in("deleted"), anyNumber), records.ErrNotFound)
	if queued, err := r.Queued(ctx, "acme", "a"); !queued {
		t.Errorf("the run is not in the queue: %v", err)
	}
	testkit.Eventually(t, "the node takes the run", func() bool { return node.Has("a") })
	_, err = rows.CancelRun(ctx, "a") // as another node would
	testkit.Must(t, err)
	testkit.Eventually(t, "the node stops it", func() bool { return !node.Has("a") })

	failing := in("b")
	failing.Prompt = "fail"
	want(t, r.Submit(ctx, failing, anyNumber), nil)
	want(t, <-script.abandoned, errBroken)
}
