//go:build cluster

package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
)

func startPostgres(t *testing.T) (*pgtest.Server, string) {
	pg, err := pgtest.Start()
	must(t, err)
	t.Cleanup(pg.Close)
	url, err := pg.Database()
	must(t, err)
	return pg, url
}

// marking is a model that answers each message with one call, which appends the message to the file "marks".
// A message that starts with "slow" then waits for the file "go".
func marking(t *testing.T) machine {
	mock := modeltest.StartUnrecorded(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Reply{Text: "done"}
		}
		const script = `echo $0 >> marks; case $0 in slow*) until test -e go; do sleep 0.1; done;; *) sleep 0.2;; esac`
		return uses("execute", fmt.Sprintf(`{"argv": ["sh", "-c", %q, %q], "timeout": 600}`, script, r.Last().Text))
	})
	t.Cleanup(mock.Close)
	return newMachine(t, "", "BASIS_PROVIDER=anthropic", "BASIS_BASE_URL="+mock.URL,
		"BASIS_API_KEY="+modeltest.Key, "BASIS_DATA_DIR="+t.TempDir())
}

func (m machine) tenantKey() string {
	key, _ := m.run(0, "", "tenants", "create", "acme", "--max-sessions", "1000", "--max-runs", "1000")
	return strings.TrimSpace(key)
}

func (m machine) copyOf(session string) string {
	i := slices.IndexFunc(m.Env, func(v string) bool { return strings.HasPrefix(v, "BASIS_DATA_DIR=") })
	return filepath.Join(strings.TrimPrefix(m.Env[i], "BASIS_DATA_DIR="), "tenants/acme/work", session)
}

// balancer sends each request to the next node, and to the one after if that is down.
type balancer struct {
	t     testing.TB
	key   string
	nodes []hosted
	turn  atomic.Int32
}

func (m machine) cluster(nodes int) *balancer {
	b := &balancer{t: m.T, key: m.tenantKey()}
	for i := range nodes {
		m.Env = append(slices.Clone(m.Env), fmt.Sprint("BASIS_NODE=n", i))
		b.nodes = append(b.nodes, m.host("serve"))
	}
	return b
}

// ask gives 0 for a request that got no answer.
func (b *balancer) ask(method, path, body string, into any) int {
	node := b.nodes[int(b.turn.Add(1))%len(b.nodes)]
	r, _ := http.NewRequestWithContext(b.t.Context(), method, node.url+"/v1/tenants/acme/sessions"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+b.key)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0
	}
	if response.StatusCode >= 300 && !slices.Contains([]int{409, 503}, response.StatusCode) || json.Unmarshal(text, into) != nil {
		b.t.Errorf("%s %s: %d %s", method, path, response.StatusCode, text)
	}
	return response.StatusCode
}

// until asks until the status is the one wanted.
func (b *balancer) until(want int, method, path, body string, into any) {
	for deadline := time.Now().Add(2 * time.Minute); b.ask(method, path, body, into) != want; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Errorf("%s %s never gave %d", method, path, want)
			return
		}
	}
}

type made struct {
	Session string `json:"session_id"`
	Run     string `json:"run_id"`
	Status  agent.Status
}

// settled waits for a session's runs, checks its events, and counts each run's ends.
func (b *balancer) settled(session string) (events []agent.Event, ends map[string]int) {
	testkit.Eventually(b.t, session+" is at rest", func() bool {
		var now made
		if b.until(200, "GET", "/"+session, "", &now); now.Status == agent.Running {
			time.Sleep(200 * time.Millisecond)
		}
		return now.Status != agent.Running
	})
	var page struct{ Events []agent.Event }
	b.until(200, "GET", "/"+session+"/events", "", &page)
	ends = map[string]int{}
	for i, e := range page.Events {
		if e.Seq != int64(i+1) {
			b.t.Errorf("%s: event %d has the seq %d", session, i+1, e.Seq)
		}
		if e.Type == agent.RunFinished {
			if ends[e.RunID]++; e.Status != agent.OK {
				b.t.Errorf("%s: a run ended %s: %s", session, e.Status, e.Error)
			}
		}
	}
	return page.Events, ends
}

func TestClusterOutlivesANodeAndItsDatabase(t *testing.T) {
	t.Parallel()
	const sessions, messages = 200, 2
	pg, url := startPostgres(t)
	m := marking(t)
	m.Env = append(m.Env, "BASIS_DATABASE_URL="+url)
	b := m.cluster(3)

	ids, accepted := make([]string, sessions), make([][]string, sessions)
	var sent, tries atomic.Int32
	var clients sync.WaitGroup
	for client := range 20 {
		clients.Go(func() {
			for i := client; i < sessions; i += 20 {
				var answer made
				b.until(201, "POST", "", "", &answer)
				ids[i] = answer.Session
			}
			for range messages {
				for i := client; i < sessions; i += 20 {
					var answer made
					for b.ask("POST", "/"+ids[i]+"/messages", fmt.Sprintf(`{"text": "m%d"}`, tries.Add(1)), &answer) != 202 && !t.Failed() {
						time.Sleep(200 * time.Millisecond) // one that got no answer may have been taken, so each try has its own text
					}
					accepted[i] = append(accepted[i], answer.Run)
					sent.Add(1)
				}
			}
		})
	}
	testkit.Eventually(t, "runs are going", func() bool { return sent.Load() >= 80 })
	must(t, b.nodes[0].Process.Kill())
	testkit.Eventually(t, "more are going", func() bool { return sent.Load() >= 180 })
	pg.Crash()
	b.nodes[1].key = b.key
	testkit.Contains(t, b.nodes[1].ask("GET", "/readyz", "")+b.nodes[1].ask("GET", "/v1/tenants/acme/usage", ""),
		"503 ", "}\n503 ", "the database does not answer")
	logged := func(text string) func() bool {
		return func() bool { return strings.Contains(testkit.Read(b.nodes[1].Stderr.(*os.File).Name()), text) }
	}
	testkit.Eventually(t, "the outage is logged", logged("the database does not answer"))
	must(t, pg.Resume())
	testkit.Eventually(t, "its end is logged", logged("the database answers again"))
	clients.Wait()

	interrupted := 0
	for i, id := range ids {
		events, ends := b.settled(id)
		for _, run := range accepted[i] {
			if ends[run] != 1 {
				t.Errorf("%s: run %s ended %d times", id, run, ends[run])
			}
		}
		marks := strings.Fields(testkit.Read(m.copyOf(id), "marks"))
		if len(slices.Compact(slices.Sorted(slices.Values(marks)))) != len(marks) {
			t.Errorf("%s: a call ran twice: %q", id, marks)
		}
		for _, e := range events {
			if e.Outcome == "interrupted" {
				interrupted++
			} else if e.Type == agent.ToolCompleted && e.Outcome != "ok" && e.Outcome != "skipped" {
				t.Errorf("%s: a call ended %s: %s", id, e.Outcome, e.Output)
			}
		}
	}
	t.Logf("%d calls were interrupted", interrupted)
	testkit.Contains(t, b.nodes[1].ask("GET", "/readyz", ""), "200 ")
}

func TestClusterTakesARunFromANodeThatWasOnlyPaused(t *testing.T) {
	t.Parallel()
	_, url := startPostgres(t)
	m := marking(t)
	m.Env = append(m.Env, "BASIS_DATABASE_URL="+url)
	b := m.cluster(1)
	var session, message made
	b.until(201, "POST", "", "", &session)
	b.until(202, "POST", "/"+session.Session+"/messages", `{"text": "slow"}`, &message)
	work := m.copyOf(session.Session)
	testkit.Eventually(t, "the call runs", func() bool { return testkit.Read(work, "marks") != "" })
	paused := b.nodes[0]
	must(t, paused.Process.Signal(syscall.SIGSTOP))
	b.nodes = []hosted{m.host("serve")}
	before, _ := b.settled(session.Session)

	must(t, os.WriteFile(filepath.Join(work, "go"), nil, 0o644))
	must(t, paused.Process.Signal(syscall.SIGCONT))
	testkit.Eventually(t, "it gives up", func() bool { return strings.Contains(paused.ask("GET", "/metrics", ""), "basisd_runs_active 0") })
	after, ends := b.settled(session.Session)
	cut := slices.IndexFunc(after, func(e agent.Event) bool { return e.Outcome == "interrupted" })
	if len(after) != len(before) || ends[message.Run] != 1 || cut < 0 || testkit.Read(work, "marks") != "slow\n" {
		t.Errorf("%d events became %d; the ends are %v, the interruption is at %d, and the marks are %q",
			len(before), len(after), ends, cut, testkit.Read(work, "marks"))
	}
}

func TestClusterTakesOverASQLiteInstallation(t *testing.T) {
	t.Parallel()
	_, url := startPostgres(t)
	m := marking(t)
	m.run(0, "legacy\xff", "run")
	b := m.cluster(1)
	var session made
	b.until(201, "POST", "", `{"workspace": "demo:split-bill"}`, &session)
	b.until(202, "POST", "/"+session.Session+"/messages", `{"text": "one"}`, new(made))
	b.settled(session.Session)
	must(t, b.nodes[0].Process.Kill())
	everything := func() (text string) {
		for _, args := range []string{"tenants", "sessions --all --json", "sessions show --json " + session.Session,
			"sessions diff " + session.Session, "log --tenant acme"} {
			out, _ := m.run(0, "", strings.Fields(args)...)
			text += out
		}
		return text
	}
	before := everything()

	out, _ := m.run(0, "", "migrate", "--to", url)
	_, again := m.run(1, "", "migrate", "--to", url)
	testkit.Contains(t, out+again, "tenants: 1, sessions: 1, conversations: 2", "give an empty database")
	m.Env = append(m.Env, "BASIS_DATABASE_URL="+url)
	if after := everything(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	b.nodes = []hosted{m.host("serve")}
	b.until(202, "POST", "/"+session.Session+"/messages", `{"text": "two"}`, new(made)) // the mock refuses a lost signature
	b.settled(session.Session)
	if log, _ := m.run(0, "", "log", "--tenant", "acme"); strings.Count(log, "execute") != 2 {
		t.Errorf("the log is:\n%s", log)
	}
	for _, unreadable := range []string{"postgres://me:hunter2@127.0.0.1:port/x", "postgres://127.0.0.1:1/hunter2@db/x"} {
		if _, refusal := m.run(1, "", "migrate", "--to", unreadable); strings.Contains(refusal, "hunter2") {
			t.Error(refusal)
		}
	}
}
