//go:build cluster

package runner

import (
	"context"
	"errors"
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

// wrongClock hides PostgreSQL's own functions behind ones that add what the table skew says.
const wrongClock = `CREATE TABLE skew AS SELECT interval '0' AS amount;
	CREATE FUNCTION now() RETURNS timestamptz STABLE RETURN pg_catalog.now() + (SELECT amount FROM skew);
	CREATE FUNCTION clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() + (SELECT amount FROM skew);
	ALTER ROLE basisd SET search_path = public, pg_catalog`

func TestOnlyTheDatabasesClockDecides(t *testing.T) {
	for _, skew := range []string{"-1 hour", "1 hour"} {
		t.Run(skew, func(t *testing.T) {
			var postgres pgtest.Shared
			t.Cleanup(postgres.Close)
			ctx, url := t.Context(), postgres.Database(t)
			moveClock := func(by string) error { return pgtest.Query(url, `UPDATE skew SET amount = amount + interval '`+by+`'`) }
			testkit.Must(t, pgtest.Query(url, wrongClock), moveClock(skew))
			db, err := database.Open(ctx, url)
			testkit.Must(t, err)
			t.Cleanup(func() { _ = db.Close() })
			rows := records.New(db)
			store, err := eventstore.New(ctx, db)
			_, addErr := rows.AddTenant(ctx, "acme", "key", records.Settings{})
			testkit.Must(t, err, addErr, rows.AddSession(ctx, records.Session{ID: "a", Tenant: "acme"}, "a", 1))
			node := NewNode(ctx)
			r := Cluster(node, newScripted(), db, new(notifier.Notifier), hclog.NewNullLogger())
			testkit.Must(t, store.Create(ctx, agent.Conversation{ID: "a"}), r.Start(ctx))
			t.Cleanup(func() { r.Stop(context.Background()) })

			testkit.Must(t, r.Submit(ctx, in("a"), anyNumber))
			testkit.Eventually(t, "the node takes the run", func() bool { return node.Has("a") })

			owner := records.Scope{Tenant: "acme"}
			testkit.Must(t, rows.Ask(ctx, owner, records.Approval{ID: "q"}))
			if open, err := rows.Waiting(ctx, owner); len(open) != 1 {
				t.Errorf("a new question is not open: %v", err)
			}
			if testkit.Must(t, moveClock("1 minute")); !errors.Is(rows.Answer(ctx, owner, "q", records.Answer{}), records.ErrNotFound) {
				t.Error("a question outlived its asker")
			}
			_, err = rows.Poll(ctx, "q")
			testkit.Must(t, err, rows.Answer(ctx, owner, "q", records.Answer{Allow: true}))
		})
	}
}
