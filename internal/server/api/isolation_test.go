package api_test

import (
	"fmt"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/eventstore"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestAnOperatorsHooksOutlastTheirFile(t *testing.T) {
	s := start(t, func(c *setup) {
		c.Runtime = c.Runtime.WithLastGoodHooks()
		testkit.Write(t, c.ConfigDir, "-- hooks.yaml --\n{schema: 1, hooks: [{name: freeze, when: 'true'}]}")
	})
	for i, typo := range []string{"{", "hooks: []", "{schema: 1, hooks: [{name: thaw, wen: 'false'}]}"} {
		testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n"+typo)
		s.tenant(fmt.Sprint("t", i), "").open().call("list_files", "{}").has(200, "freeze")
		s.as("").get("/readyz").has(200)
	}
	file := filepath.Join(s.service.ConfigDir, "hooks.yaml")
	must(t, os.Truncate(file, 0))
	s.tenant("acme", "").open().call("list_files", "{}").has(200, "freeze")
	must(t, os.Remove(file))
	n := s.tenant("other", "").open()
	n.call("list_files", "{}").has(200, "freeze")
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n{schema: 1, hooks: []}")
	testkit.Eventually(t, "they are removed", func() bool { return strings.Contains(n.call("list_files", "{}").body, `"outcome":"ok"`) })
}

func TestAnOperatorsBrokenFileMakesTheServerUnready(t *testing.T) {
	s := start(t, func(c *setup) { c.Runtime = c.Runtime.WithLastGoodHooks() })
	acme := s.tenant("acme", "")
	open := acme.open()
	for _, name := range []string{"tools.yaml", "hooks.yaml"} { // no good hooks are known
		testkit.Write(t, s.service.ConfigDir, "-- "+name+" --\n{")
		acme.order(s.source).has(503, "own configuration has an error").lacks(name)
		s.as("").get("/readyz").has(503, "own configuration has an error")
		open.call("list_files", "{}").has(200, `"outcome":"ok"`)
		must(t, os.Remove(filepath.Join(s.service.ConfigDir, name)))
		s.as("").get("/readyz").has(200)
		acme.open()
	}
}

func TestAStartWarnsOfAnEmptyHooksFile(t *testing.T) {
	for text, warns := range map[string]bool{"": true, "{schema: 1, hooks: []}": false} {
		dir := t.TempDir()
		log, err := os.Create(filepath.Join(dir, "log"))
		must(t, err)
		t.Cleanup(func() { _ = log.Close() })
		start(t, func(c *setup) {
			c.Log = hclog.New(&hclog.LoggerOptions{Output: log})
			testkit.Write(t, c.ConfigDir, "-- hooks.yaml --\n"+text)
		})
		equal(t, strings.Contains(testkit.Read(dir, "log"), "hooks.yaml is empty"), warns)
	}
}

func TestAFollowerThatADeletionOvertakesStillGetsAnEnd(t *testing.T) {
	s := start(t)
	n := s.tenant("acme", "").open()
	run := n.send("wait").has(202).text("run_id")
	n.stream("").until(agent.RunStarted)
	followed, err := s.service.Session(t.Context(), tenancy.Operator, "acme", n.id)
	must(t, err)
	var followers []func() (*agent.Event, error, bool)
	for after := range int64(2) { // from the start, and resumed within the run
		next, stop := iter.Pull2(followed.Follow(t.Context(), after, time.Hour))
		defer stop()
		for range 2 - after { // the opening, and then what there is to read
			_, err, _ := next()
			must(t, err)
		}
		followers = append(followers, next)
	}
	n.do("DELETE", "", "").has(204)
	for _, next := range followers {
		end, _, more := next()
		if !more || end.Type != agent.RunFinished || end.RunID != run || end.Status != agent.Cancelled || end.Seq != 2 {
			t.Errorf("got %+v", end)
		}
		if e, _, more := next(); more {
			t.Errorf("then came %+v", e)
		}
	}
}

func TestACallIsRefusedIfTheRootsCannotBeRead(t *testing.T) {
	s := start(t)
	n, db := s.tenant("acme", "").open(), s.database()
	alter := func(statement string) {
		_, err := db.Exec(t.Context(), statement)
		must(t, err)
	}
	alter(`ALTER TABLE tenants RENAME TO away`)
	testkit.Write(t, s.service.DataDir, "-- roots-changed --\nagain")
	_, _, err := s.service.OpenSession(t.Context(), tenancy.Operator, "acme", n.id)
	testkit.Contains(t, fmt.Sprint(err), "tenants")
	alter(`ALTER TABLE away RENAME TO tenants`)
	n.call("list_files", "{}").has(200)
}

func TestANewTenantsRootIsHiddenFromTheNextCall(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	shown := testkit.Dir(t, "-- theirs/file --\nswordfish")
	s := start(t, func(c *setup) { c.Sandbox = host.Sandbox{Kind: sandbox.Bubblewrap, Expose: []string{shown}} })
	n, read := s.tenant("acme", "").open(), fmt.Sprintf(`{"argv": ["cat", "%s/theirs/file"]}`, shown)
	n.call("execute", read).has(200, "swordfish")

	events := n.stream("")
	n.send("wait").has(202)
	s.tenant("harmless", "")
	n.call("list_files", "{}").has(200)
	close(s.release)
	equal(t, events.until(agent.RunFinished).Status, agent.OK) // a root that it could not see has not disturbed it

	n.send(`write_file {"path": "guarded", "content": ""}`).has(202)
	events.until(agent.PermissionRequested)
	s.admin.post("/v1/tenants", fmt.Sprintf(`{"id": "other", "roots": [%q]}`, filepath.Join(shown, "theirs"))).has(201)
	n.call("execute", read).has(200, "No such file").lacks("swordfish")
	testkit.Contains(t, events.until(agent.RunFinished).Error, "changed what its sandbox may see")
}

func TestATenantIsNotToldHowAnOperatorsPluginDied(t *testing.T) {
	s := start(t)
	const plugin = `-- plugins.yaml --
{schema: 1, plugins: {p: {command: [./plugin]}}}
-- plugin --
#!/bin/sh
[ -e "$BASIS_WORKDIR/broken" ] && echo swordfish >&2 && exit 1
echo swordfish >&2
exec "$SELF" testplugin
`
	testkit.Write(t, s.service.ConfigDir, plugin)
	acme := s.tenant("acme", "")
	n := acme.open()
	n.call("write_file", `{"path": "broken", "content": ""}`).has(200, `"outcome":"ok"`)
	for _, name := range []string{"crash", "echo"} {
		n.call(name, "{}").has(200, "log says why").lacks("swordfish")
	}
	acme.get("/calls").has(200, "log says why").lacks("swordfish")
}

func TestAStalledReaderIsCutOff(t *testing.T) {
	api.SetTenantBytes(t, 8<<20)
	n := start(t).tenant("acme", "").open()
	n.call("execute", `{"argv": ["sh", "-c", "for f in a b c d e f g h; do seq 1000000000000 1000000200000 > $f; done"]}`).has(200)
	usual := api.SetWriteTimeout(time.Second)
	defer api.SetWriteTimeout(usual)
	n.stall(http.MethodGet, "/diff", "")
	api.SetWriteTimeout(usual) // only that one is in a hurry
	testkit.Eventually(t, "it gives up its bytes", func() bool { return n.call("list_files", "{}").status == 200 })
}

func TestARunThatCannotStoreItsEventsStillEnds(t *testing.T) {
	if postgres != nil {
		t.Skip("there another node takes the run over")
	}
	s := start(t)
	n, db := s.tenant("acme", "").open(), s.database()
	events := n.stream("")
	n.send("wait").has(202)
	_, err := db.Exec(t.Context(), `CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'no room'); END`)
	must(t, err)
	close(s.release)
	s.awaitMetric(`basisd_runs_total{status="` + string(agent.Failed) + `"} 1`)
	rival, err := eventstore.New(t.Context(), db)
	must(t, err)
	var driver agent.Driver // as of a next run, which is there at the first retry and stores nothing either
	testkit.Eventually(t, "the run lets go", func() bool { driver, err = rival.Drive(t.Context(), n.id); return err == nil })
	time.Sleep(3 * time.Second)
	driver.Release()
	_, err = db.Exec(t.Context(), `DROP TRIGGER broken`)
	must(t, err)
	end := events.until(agent.RunFinished)
	equal(t, end.Status, agent.Failed)
	testkit.Contains(t, end.Error, "could not store its events")
	n.send("again").has(202)
	equal(t, events.until(agent.RunFinished).Status, agent.OK)
}

// waitingCall starts a call that needs approval. The channel gets its answer.
func waitingCall(n session) (id string, ended <-chan answer) {
	answers := make(chan answer, 1)
	go func() { answers <- n.call("write_file", `{"path": "guarded", "content": "swordfish"}`) }()
	var list struct{ Approvals []tenancy.Approval }
	testkit.Eventually(n.t, "the call waits", func() bool {
		n.get("/approvals").into(&list)
		return len(list.Approvals) > 0
	})
	return list.Approvals[0].ID, answers
}

func TestATenantThatAnotherProcessRemovedStaysGone(t *testing.T) {
	s := start(t)
	_, ended := waitingCall(s.tenant("acme", "").open())
	command, err := tenancy.Open(t.Context(), s.service.Config) // as `basisd tenants rm` does
	must(t, err)
	defer command.Close()
	old, err := command.Tenant(t.Context(), tenancy.Operator, "acme")
	must(t, err)
	must(t, old.Delete(t.Context()))

	heir := s.tenant("acme", "")
	heir.open().call("list_files", "{}").has(200, `"outcome":"ok"`)
	(<-ended).lacks(`"outcome":"ok"`)
	heir.get("/calls").has(200, "list_files").lacks("swordfish")
}

func TestATenantWhoseCallsAllWaitCanStillAnswerAndDelete(t *testing.T) {
	n := start(t).tenant("acme", "").open()
	const limit, input = 500, `{"path": "guarded", "content": ""}`
	ended := make(chan map[int]int, 1)
	go func() { ended <- together(limit, func(int) answer { return n.call("write_file", input) }) }()
	var list struct{ Approvals []tenancy.Approval }
	testkit.Eventually(t, "they all wait", func() bool {
		n.get("/approvals").into(&list)
		return len(list.Approvals) == limit
	})
	n.call("write_file", input).has(429)
	n.post("/approvals/"+list.Approvals[0].ID, `{"allow": true}`).has(200)
	n.post("/cancel", "").has(200)
	n.do("DELETE", "", "").has(204)
	equal(t, <-ended, map[int]int{200: limit})
}
