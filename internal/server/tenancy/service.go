// Package tenancy hosts tenants, whose sessions each work on a private copy of some code.
//
// It decides who may do what, and knows nothing of HTTP: the API, the console and
// the command line are all its clients. A [Caller] enters a [Tenant], and through that reaches a [Session],
// whose workspace is an [OpenSession] while it is in use.
//
// The parts are beside it: package records has the tables, package trail the history of calls,
// package runner makes runs here or on a cluster, and package pool keeps workspaces open.
package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/notifier"
	"github.com/basisd/basisd/internal/server/pool"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/server/runner"
	"github.com/basisd/basisd/internal/server/trail"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/eventstore"
)

// Config is what the operator has chosen. It is not changed after Open.
type Config struct {
	Policy
	DataDir, ConfigDir string
	DatabaseURL        string // of PostgreSQL; if empty, the database is a file in DataDir
	Node               string // this machine's name, where there are several
	AdminToken         string
	Sandbox            host.Sandbox
	Retention          time.Duration // of what is shipped; zero for the audit log's default
	Log                hclog.Logger

	Runtime   host.RuntimeBuilder                     // of which each tenant gets its own
	Workspace func(root string) host.WorkspaceBuilder // with the operator's roster and posture
	Approver  host.Approver                           // if nil, a question waits for [Session.Answer]
	Budget    agent.Budget                            // of each run
	Home      *Home                                   // nil but under `basisd dev`
	IdleAfter time.Duration                           // when a workspace that nobody uses is closed

	Provider model.Provider // nil if there is none
	Model    model.Info
	NoModel  error // why there is none
}

// Policy is what sessions may be, and do.
type Policy struct {
	Open       bool // whoever has no key is the tenant dev, and may name any folder
	Playground bool // visitors need no key, and copies last a day
	Folders    bool
	Git        bool
	ReadOnly   bool
	Roles      bool
	MaxBytes   int64
	MaxFiles   int
}

// Service is one process's hold on the tenants. It is safe for concurrent use.
type Service struct {
	Config
	db        *database.DB
	records   records.Store
	trail     *trail.Store
	shipments chan string // tenants that have been shipped something, which is not yet in the index
	store     *eventstore.Store
	node      *runner.Node
	runner    runner.Runner
	open      *pool.Pool[*OpenSession]
	news      notifier.Notifier
	metrics   *metrics
	auditPath string // of this node's log, within a tenant's folder
	awaitNews func() // waits for the relay to end

	life       context.Context // of the runs
	end        context.CancelFunc
	drained    context.Context
	endStreams context.CancelFunc

	edits    atomic.Int64           // to the operator's files
	broken   atomic.Pointer[string] // what is wrong with them, if anything
	sweeping sync.Mutex
	trying   sync.Mutex // makes one step of counting the trials and adding one
	turns    sync.Map   // each costly to a channel with its places
	making   sync.Map   // session to the func() that stops its making, and waits for that

	mu       sync.Mutex
	runtimes map[string]tenantRuntime // by tenant
}

// deleted starts the topic of a session that has been deleted.
const deleted = "gone:"

// Open opens the database.
func Open(ctx context.Context, c Config) (*Service, error) {
	if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
		return nil, err
	}
	db, err := database.Open(ctx, cmp.Or(c.DatabaseURL, filepath.Join(c.DataDir, database.Name)))
	if err != nil {
		return nil, err
	}
	db.Log = c.Log
	s := &Service{
		Config: c, db: db, records: records.New(db), open: pool.New[*OpenSession](c.IdleAfter), runtimes: map[string]tenantRuntime{},
	}
	if s.DataDir, err = folders.Canonical(c.DataDir); err == nil {
		s.store, err = eventstore.New(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.trail, s.shipments = trail.New(db, s.DataDir), make(chan string, 64)
	s.drained, s.endStreams = context.WithCancel(context.Background())
	s.life, s.end = context.WithCancel(context.Background())
	s.node, s.store.OnAppend = runner.NewNode(s.life), s.news.Notify
	s.metrics = newMetrics(func() int { return s.node.Count("") }, func() int { return len(s.open.Values()) })
	s.runner, s.awaitNews = runner.Local(s.node, performer{s}), func() {}
	if c.DatabaseURL != "" {
		s.joinCluster()
	}
	return s, nil
}

// joinCluster makes all the changes that sharing a database with other machines calls for.
func (s *Service) joinCluster() {
	s.runner = runner.Cluster(s.node, performer{s}, s.db, &s.news, s.Log)
	s.records.Node = s.Node
	s.auditPath = filepath.Join("nodes", s.Node) // on a network's disk, two machines' appends to one file can overwrite each other
	s.awaitNews = s.news.Relay(s.life, s.db, func(topic string) {
		if session, ok := strings.CutPrefix(topic, deleted); ok {
			go s.open.Evict(session)
		}
	})
}

// Start makes a server's own tenant, tidies up after a crash, and follows the operator's files until Close.
func (s *Service) Start(ctx context.Context) (err error) {
	switch err = s.checkFolders(ctx); {
	case err != nil:
	case s.Open:
		_, err = s.Provide(ctx, DevTenant)
	case s.Playground:
		_, err = s.Provide(ctx, PlaygroundTenant)
	}
	if err = cmp.Or(err, s.checkVolume(ctx)); err != nil {
		return err
	}
	left := s.records.DoubtAskers(ctx) // before any run can ask
	if err := s.runner.Start(ctx); err != nil {
		return err
	}
	s.watchOperator()
	go s.evictOutdated()
	go s.keepTrail()
	if left = errors.Join(left, s.recover(ctx)); left != nil {
		s.Log.Error("some of what a crash left could not be tidied", "error", left)
	}
	go s.clearAbandoned()
	return nil
}

// checkVolume keeps a node that lacks the copies out of a cluster, since it would fail every run that it took.
func (s *Service) checkVolume(ctx context.Context) error {
	used, err := s.records.Sessions(ctx, records.AnyReady())
	if _, missing := os.Stat(Dir(s.DataDir, "")); s.DatabaseURL != "" && len(used) > 0 && missing != nil {
		return fmt.Errorf("the database has sessions, and %s has none of their copies: mount the shared volume there", s.DataDir)
	}
	return err
}

// Store returns where the conversations are, those of no session too.
func (s *Service) Store() *eventstore.Store { return s.store }

// Ready says why the service should be sent no new work, if there is a reason.
func (s *Service) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if s.node.Draining() {
		return errDraining
	} else if err := s.records.Ping(ctx); err != nil {
		return cmp.Or(StorageFailure(err), errUnwritable)
	}
	return nil
}

// Drain takes no more sessions or messages, and waits for the runs. When ctx ends it cancels them.
func (s *Service) Drain(ctx context.Context) {
	s.node.Drain()
	defer context.AfterFunc(ctx, s.end)()
	s.runner.Stop(ctx)
	s.node.Wait()
	s.endStreams()
}

// Drained ends when Drain is over, and there is nothing left to follow.
func (s *Service) Drained() context.Context { return s.drained }

// Close cancels the runs, and closes the workspaces and the database.
func (s *Service) Close() error {
	s.end()
	s.Drain(s.life)
	s.open.Close()
	s.awaitNews()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	s.runner.Stop(ctx)
	errs := []error{s.Home.close()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runtimes {
		errs = append(errs, r.close())
	}
	clear(s.runtimes)
	return errors.Join(append(errs, s.db.Close())...)
}
