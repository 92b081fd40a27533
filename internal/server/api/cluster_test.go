//go:build cluster

package api_test

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	"github.com/basisd/basisd/internal/text/ident"
)

func init() { postgres = new(pgtest.Shared) }

func TestAnyNodeTakesAnyRequest(t *testing.T) {
	first := start(t)
	second := start(t, func(c *setup) { c.DataDir, c.Node = first.service.DataDir, "second" })
	here := first.tenant("acme", "").open()
	there := here
	there.server = second
	for i := range 6 { // whichever node gets the job, one of the two is not it
		one, other := here, there
		if i%2 == 1 {
			one, other = there, here
		}
		events := other.stream(regexp.MustCompile(`"seq":(\d+)`).FindStringSubmatch(one.get("").body)[1])
		one.send(`write_file {"path": "guarded", "content": "x"}`).has(202)
		asked := events.until(agent.PermissionRequested)
		other.send("me too").has(409)
		other.get("/approvals").has(200, asked.CallID, "It is guarded.")
		if i < 3 {
			other.post("/approvals/"+asked.CallID, `{"allow": true}`).has(200)
			equal(t, events.until(agent.RunFinished).Status, agent.OK)
		} else {
			other.post("/cancel", "").has(200, "true")
			equal(t, events.until(agent.RunFinished).Status, agent.Cancelled)
		}
	}
	here.call("list_files", "{}").has(200, "guarded")
	there.call("list_files", "{}").has(200, "guarded")
	equal(t, strings.Count(first.admin.get("/v1/tenants/acme/calls").body, `"tool":"list_files"`), 2)
	astray := first.service.Config
	astray.DataDir = t.TempDir()
	third, err := tenancy.Open(t.Context(), astray)
	must(t, err)
	testkit.Contains(t, fmt.Sprint(third.Start(t.Context()), third.Close()), "mount the shared volume")
	here.do("DELETE", "", "").has(204)
	second.awaitMetric("basisd_workspaces_open 0")
}

func TestAMessageThatCannotBeSentEndsAsAFailedRun(t *testing.T) {
	s := start(t)
	testkit.Write(t, s.source, "-- .basis/templates/review.md --\nReview it.")
	n := s.tenant("acme", "").open()
	if end := n.run("/revie"); end.Status != agent.Failed || !strings.Contains(end.Error, "did you mean /review") {
		t.Errorf("it ended with %+v", end)
	}
	equal(t, n.run("hello").Text, "hello")
}

func TestADatabaseThatSaysNothingGives503(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", "")
	n := acme.open()
	must(t, s.database().Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(t.Context(), `UPDATE tenants SET created = created`) // as a paused node would hold it
		n.send("hello").has(503, "the database does not answer")
		return err
	}))
	equal(t, n.run("hello").Text, "hello")
	acme.post("/sessions", `{"bundle": "a\u0000"}`).has(422)

	_, err := s.database().Exec(t.Context(), `SELECT pg_sleep(600)`)
	equal(t, database.IsDown(err), true)
}

func TestANodeThatStartsClosesOnlyTheQuestionsOfItsLastLife(t *testing.T) {
	first := start(t)
	acme := first.tenant("acme", "")
	n := acme.open()
	for _, node := range []string{"sécond", "sécond too"} { // each has been killed
		rows := records.New(first.database())
		rows.Node = node
		q := records.Approval{ID: ident.New(), Session: n.id, Tool: "of " + node, Input: []byte("{}"), Asked: time.Now()}
		must(t, rows.Ask(t.Context(), records.Scope{Tenant: "acme", Session: n.id}, q))
	}
	_, err := first.database().Exec(t.Context(), `UPDATE approvals SET expires = expires * 2`) // so that time closes neither
	must(t, err)
	start(t, func(c *setup) { c.DataDir, c.Node = first.service.DataDir, "sécond" })
	left, err := records.New(first.database()).Waiting(t.Context(), records.Scope{Tenant: "acme"})
	if len(left) != 1 || left[0].Tool != "of sécond too" {
		t.Errorf("these are open: %v, %v", left, err)
	}
	testkit.Eventually(t, "it is cleared", func() bool {
		var rows int
		must(t, first.database().QueryRow(t.Context(), `SELECT count(*) FROM approvals`).Scan(&rows))
		return rows == 1
	})
	acme.get("/calls").has(200, `"calls":[]`) // its asker would have written the record
}
