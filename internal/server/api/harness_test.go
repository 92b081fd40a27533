package api_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"
)

// postgres is set under the tag cluster, which runs the same tests there.
var postgres *pgtest.Shared

var databases sync.Map // a data folder's URL

func TestMain(m *testing.M) {
	if postgres != nil {
		defer postgres.Close()
	}
	testkit.Main(m)
}

const adminToken = "the-admins-own-token"

const project = `
-- notes.txt --
hello
-- node_modules/junk --
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: careful, when: '"guarded" in writes', decision: ask, reason: It is guarded.}
  - {name: no-env, when: '".env" in reads', reason: Not that.}
`

// server is a real one on loopback, with a model that obeys.
type server struct {
	t       *testing.T
	service *tenancy.Service
	url     string
	source  string // a folder that holds the project
	admin   client
	stop    func()
	release chan struct{} // lets the runs that wait go on

	transport http.Transport
	succeeded sync.Map // the operations that have
}

type setup struct {
	tenancy.Config
	api.Options
	drain time.Duration
}

func dev(c *setup)         { c.Open, c.Roles = true, true }
func playground(c *setup)  { c.Playground, c.Folders, c.Roles = true, false, true }
func withFolders(c *setup) { c.Folders = true }

var watched sync.Map // the tests that have started a server

// start starts a server as `basisd serve` would, but for the changes. When the test ends it must leave no goroutine.
func start(t *testing.T, changes ...func(*setup)) *server {
	t.Helper()
	if _, second := watched.LoadOrStore(t, true); !second {
		before := goleak.IgnoreCurrent()
		t.Cleanup(func() { goleak.VerifyNone(t, before) })
	}
	s := &server{t: t, source: testkit.Dir(t, project), release: make(chan struct{})}
	config := filepath.Join(s.source, "../config")
	c := setup{Options: api.Options{Loopback: true}, Config: tenancy.Config{
		Policy: tenancy.Policy{Folders: true}, DataDir: filepath.Join(s.source, "../data"), ConfigDir: config, AdminToken: adminToken,
		Sandbox: host.Sandbox{Kind: "none"}, Log: hclog.New(&hclog.LoggerOptions{Output: t.Output()}), IdleAfter: time.Hour,
		Runtime: host.NewRuntimeBuilder().WithLedger(audience.Scoped).WithConfigDir(config), Workspace: host.NewWorkspaceBuilder,
		Provider: &hosttest.Model{Script: s.obey}, Model: model.Info{ID: "m1", Provider: "test"},
	}}
	for _, change := range changes {
		change(&c)
	}
	if postgres != nil {
		url, _ := databases.LoadOrStore(c.DataDir, postgres.Database(t))
		c.DatabaseURL, c.Node = url.(string), cmp.Or(c.Node, "first")
	}
	var err error
	s.service, err = tenancy.Open(t.Context(), c.Config)
	must(t, err)
	must(t, s.service.Start(t.Context()))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.url, s.admin = "http://"+listener.Addr().String(), s.as(adminToken)

	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- api.Serve(ctx, listener, s.service, api.New(s.service, c.Options), c.drain) }()
	s.stop = stop
	t.Cleanup(func() {
		s.transport.CloseIdleConnections()
		stop()
		must(t, errors.Join(<-served, s.service.Close()))
	})
	return s
}

// obey is the model. It makes the call that a message spells out, and repeats the result.
func (s *server) obey(ctx context.Context, r model.Request) (model.Reply, error) {
	last := r.Messages[len(r.Messages)-1]
	reply := hosttest.Says(last.Text)
	switch {
	case last.Role == model.Tool:
	case strings.Contains(last.Text, "{"):
		reply = hosttest.Calls(last.Text[strings.LastIndex(last.Text, "\n")+1:]) // after any notice of a cancelled request
	case last.Text == "wait":
		select {
		case <-s.release:
		case <-ctx.Done():
			return model.Reply{}, context.Cause(ctx)
		}
	default:
		_, _ = fmt.Sscanf(last.Text, "spend %d", &reply.Usage.Input)
	}
	return reply, nil
}

func (s *server) as(key string) client { return client{server: s, key: key} }

// tenant adds one whose root is the source, with any further members of its settings.
func (s *server) tenant(id, settings string) client {
	s.t.Helper()
	made := s.admin.post("/v1/tenants", fmt.Sprintf(`{"id": %q, "roots": [%q]%s}`, id, s.source, settings)).has(201)
	return client{server: s, key: made.text("api_key"), path: "/v1/tenants/" + id}
}

func (s *server) visitor() client {
	s.t.Helper()
	made := s.as("").post("/v1/visitors", "").has(201)
	return client{server: s, key: made.text("api_key"), path: "/v1/tenants/" + made.text("tenant")}
}

func (s *server) database() *database.DB {
	db, err := database.Open(s.t.Context(), cmp.Or(s.service.DatabaseURL, filepath.Join(s.service.DataDir, database.Name)))
	must(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// holds checks how many sessions there are, by their rows and by their folders.
func (s *server) holds(want int) {
	s.t.Helper()
	var sessions, conversations int
	must(s.t, s.database().QueryRow(s.t.Context(), `SELECT count(*), (SELECT count(*) FROM conversations) FROM sessions`).
		Scan(&sessions, &conversations))
	equal(s.t, []int{sessions, conversations, len(s.files("tenants/*/work/*")), len(s.files("tenants/*/sessions/*"))},
		[]int{want, want, want, want})
}

func (s *server) files(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.service.DataDir, pattern))
	must(s.t, err)
	return found
}

func (s *server) awaitMetric(line string) {
	s.t.Helper()
	testkit.Eventually(s.t, line, func() bool { return strings.Contains(s.as("").get("/metrics").body, "\n"+line+"\n") })
}

// together makes n requests at once, and counts their statuses.
func together(n int, request func(i int) answer) map[int]int {
	statuses, counts := make(chan int), map[int]int{}
	for i := range n {
		go func() { statuses <- request(i).status }()
	}
	for range n {
		counts[<-statuses]++
	}
	return counts
}

var must = testkit.Must

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
