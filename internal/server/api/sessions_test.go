package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestARefusedSessionLeavesNothing(t *testing.T) {
	s := start(t, func(c *setup) { c.MaxBytes = 1000 })
	testkit.Write(t, s.source,
		"-- ../outside/f --\n-- ../my repo2/f --\n-- broken/.basis/tools.yaml --\nschema: 1\ntoosl: {}\n-- big/f --\n"+
			strings.Repeat("x", 1001))
	must(t, os.Symlink("../outside", filepath.Join(s.source, "link")))
	acme := s.tenant("acme", "")
	for spec, reason := range map[string]string{
		s.source + "/../outside": "allowed roots", s.source + "/link": "allowed roots", s.source + "2": "allowed roots",
		s.source + "/absent": "allowed roots", "file://" + s.source + "/..": "allowed roots", "~": "allowed roots",
		s.source + "/big": "BASIS_WORKSPACE_MAX_MB", s.source + "/broken": "open: .basis/tools.yaml:2",
		"demo:../notes-api": "no demo", "a\nb": "control", strings.Repeat("a", 5000): "4096", "ext::true": "",
		"https://me:hunter2@git.example/api": "BASIS_WORKSPACE_GIT",
	} {
		acme.order(spec).has(422, reason).lacks("hunter2", s.service.DataDir)
	}
	acme.post("/sessions", `{"workspace": "demo:notes-api", "ref": "main"}`).has(422, "git URL")
	acme.post("/sessions", `{"bundle": "../code-reviewer"}`).has(422, "no bundle")
	acme.with(adminToken).order(s.service.DataDir).has(422)
	s.holds(0)

	acme.with(adminToken).order(s.source + "/../outside").has(201)
	s.admin.do("PATCH", acme.path, `{"roots": []}`).has(200)
	acme.order(s.source).has(422, "no roots")
	acme.order("").has(201, `"workspace_kind":"empty"`)
	s.holds(2)
}

func TestATenantClonesOnlyUnderItsPrefixes(t *testing.T) {
	repositories := testkit.Dir(t, "-- team/api/README --\ncloned")
	var asked atomic.Int32
	remote := httptest.NewServer(gitServer(t, repositories, "team/api", &asked))
	defer remote.Close()
	s := start(t, func(c *setup) { c.Git = true })
	acme := s.tenant("acme", fmt.Sprintf(`, "git_prefixes": [%q]`, remote.URL+"/team"))
	for _, path := range []string{"/other/api", "/team-b/api", "/team/../other", "/team/%2e%2e/other"} {
		acme.order(remote.URL + path).has(422)
	}
	s.tenant("rival", "").order(remote.URL+"/team/api").has(422, "no git prefixes")
	equal(t, asked.Load(), 0)
	acme.order(remote.URL + "/team/absent").has(422)
	s.holds(0)

	made := acme.order(strings.Replace(remote.URL, "//", "//me:hunter2@", 1) + "/team/api").lacks("hunter2")
	acme.session(made.has(201, `"workspace_kind":"git"`)).call("read_file", `{"path": "README"}`).has(200, "cloned")
}

func TestTheSessionCapHoldsUnderConcurrency(t *testing.T) {
	s := start(t)
	acme := s.tenant("acme", `, "max_sessions": 3`)
	first := acme.open()
	equal(t, together(10, func(int) answer { return acme.order(s.source) }), map[int]int{201: 2, 429: 8})
	s.holds(3)
	s.tenant("rival", "").open()
	first.do("DELETE", "", "").has(204)
	acme.open()

	// What a crash left half made gives up its place.
	_, err := s.database().Exec(t.Context(), `UPDATE sessions SET ready = 0, created = $1 WHERE tenant = 'acme'`,
		time.Now().Add(-2*time.Hour).UnixMicro())
	must(t, err)
	acme.open()
	s.holds(2)
}

// pages follows a list's cursors, and returns one member of each item.
func (c client) pages(query, member string) (all []string) {
	c.t.Helper()
	for cursor := ""; ; {
		var page struct {
			Sessions, Calls []map[string]any
			Next            string
		}
		c.get(query + "&cursor=" + cursor).has(200).into(&page)
		for _, item := range append(page.Sessions, page.Calls...) {
			all = append(all, item[member].(string))
		}
		if cursor = page.Next; cursor == "" {
			return all
		}
	}
}

func TestListsArePaged(t *testing.T) {
	acme := start(t).tenant("acme", "")
	var ids, calls []string
	for range 4 {
		n := acme.open()
		n.call("list_files", `{}`)
		n.call("read_file", `{"path": ".env"}`)
		ids, calls = slices.Insert(ids, 0, n.id), slices.Insert(calls, 0, n.id, n.id)
	}
	for _, limit := range []string{"1", "3", "4", "1000"} {
		equal(t, acme.pages("/sessions?limit="+limit, "session_id"), ids)
		equal(t, acme.pages("/calls?limit="+limit, "session"), calls)
		equal(t, acme.pages("/calls?outcome=denied&limit="+limit, "session"), ids)
		equal(t, acme.pages("/calls?tool=list_files&session="+ids[2]+"&limit="+limit, "outcome"), []string{"ok"})
	}
}

func TestDeletingEndsWhatIsGoing(t *testing.T) {
	for _, what := range []string{"session", "tenant"} {
		t.Run(what, func(t *testing.T) {
			s := start(t)
			acme, bystander := s.tenant("acme", ""), s.tenant("rival", "").open()
			n := acme.open()
			n.send("wait").has(202)
			bystander.send("wait").has(202)
			admins := session{client: n.with(adminToken)}
			events, notifications, called := admins.stream(""), admins.follow("/mcp", ""), make(chan answer)
			go func() {
				called <- admins.call("execute", `{"argv": ["sh", "-c", "echo $$ > pid; exec sleep 600"], "timeout": 600}`)
			}()
			var pid string
			testkit.Eventually(t, "the program runs", func() bool {
				pid = testkit.Read(s.service.DataDir, "tenants/acme/work", n.id, "pid")
				return pid != ""
			})

			s.admin.do("DELETE", map[string]string{"session": n.path, "tenant": acme.path}[what], "").has(204)
			(<-called).has(200, `"outcome":"interrupted"`)
			testkit.Gone(t, pid)
			events.ends()
			notifications.ends()
			s.holds(1)
			admins.get("").has(404)
			n.with(n.token).get("/tools").has(401)
			bystander.get("").has(200, `"status":"running"`)
			if what == "tenant" {
				acme.get("").has(401)
				equal(t, s.files("tenants/acme"), nil)
				s.tenant("acme", "").get("/calls").has(200, `"calls":[]`)
			}
		})
	}
}

func TestDeletingATenantStopsACopyThatIsBeingMade(t *testing.T) {
	asked := make(chan struct{}, 1)
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	defer remote.Close()
	s := start(t, func(c *setup) { c.Git = true })
	acme, made := s.tenant("acme", "").with(adminToken), make(chan answer)
	go func() { made <- acme.order(remote.URL + "/api") }()
	<-asked
	acme.do("DELETE", "", "").has(204)
	(<-made).has(404, "no tenant")
	s.holds(0)
	equal(t, s.files("tenants/*"), nil)
}

func TestMetricsCountAndNameNobody(t *testing.T) {
	s := start(t)
	testkit.Write(t, s.service.ConfigDir, "-- hooks.yaml --\n{schema: 1, hooks: [{name: broken, tools: [search], command: ['false']}]}")
	n := s.tenant("acme", "").open()
	n.run(`read_file {"path": "notes.txt"}`)
	n.call("read_file", `{"path": ".env"}`)
	n.call("search", `{"pattern": "x"}`)
	n.call("made_up", `{}`)
	s.awaitMetric("basisd_runs_active 0")
	s.as("").get("/metrics").has(200,
		`basisd_calls_total{outcome="ok",source="builtin"} 1`, `basisd_calls_total{outcome="denied",source="builtin"} 2`,
		`basisd_decisions_total{decision="deny",event="pre_tool_use"} 1`, "basisd_hook_failures_total 1",
		"basisd_call_duration_seconds_count 4",
		`basisd_runs_total{status="ok"} 1`, "basisd_tokens_total 22", "basisd_workspaces_open 1",
	).lacks("acme", n.id, "made_up")
}
