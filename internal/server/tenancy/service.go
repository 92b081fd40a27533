// Package tenancy hosts tenants, whose sessions each work on a private copy of some code.
//
// It decides who may do what, and knows nothing of HTTP: the API, the console and
// the command line are all its clients. A [Caller] enters a [Tenant], and through that reaches a [Session],
// whose workspace is open at a [Desk].
package tenancy

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/queue"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/eventstore"
	"github.com/hashicorp/go-hclog"
)

// Config is what the operator has chosen.
type Config struct {
	Policy
	DataDir, ConfigDir string
	DatabaseURL        string // of PostgreSQL; if empty, the database is a file in DataDir
	Node               string // this machine's name, where there are several
	AdminToken         string
	Sandbox            host.Sandbox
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
	db      *database.DB
	store   *eventstore.Store
	queue   *queue.Queue // nil unless it is serving, and shared
	metrics *metrics
	bell    bell

	life    context.Context // of the runs
	end     context.CancelFunc
	running sync.WaitGroup
	open    sync.WaitGroup // the desks, until they have closed

	background sync.WaitGroup

	sweeping  sync.Mutex
	admitting sync.Mutex // makes one step of counting the trials and adding one
	diffing   sync.Map   // tenant to a channel with a place for each diff that it may be making

	drained    context.Context
	endStreams context.CancelFunc

	mu       sync.Mutex
	draining bool
	runtimes map[string]*host.Runtime // by tenant; nil once closed
	making   map[string]*job          // by session
	desks    map[string]*Desk         // by session
	runs     map[string]*run          // by session
}

// Open opens the database.
func Open(ctx context.Context, c Config) (*Service, error) {
	if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
		return nil, err
	}
	db, err := database.Open(ctx, cmp.Or(c.DatabaseURL, filepath.Join(c.DataDir, database.Name)))
	if err != nil {
		return nil, err
	}
	s := &Service{
		Config: c, db: db, metrics: newMetrics(),
		runtimes: map[string]*host.Runtime{}, desks: map[string]*Desk{}, runs: map[string]*run{},
		making: map[string]*job{},
	}
	if s.DataDir, err = folders.Canonical(c.DataDir); err == nil {
		s.store, err = eventstore.New(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.drained, s.endStreams = context.WithCancel(context.Background())
	s.life, s.end = context.WithCancel(context.Background())
	if s.shared() {
		s.relay()
	}
	return s, nil
}

// Start makes a server's own tenant, tidies up after a crash, and follows the operator's files until Close.
func (s *Service) Start(ctx context.Context) (err error) {
	switch {
	case s.Open:
		_, err = s.Provide(ctx, DevTenant)
	case s.Playground:
		_, err = s.Provide(ctx, PlaygroundTenant)
	}
	if err == nil && s.shared() {
		if err := s.checkVolume(ctx); err != nil {
			return err
		}
		if s.queue, err = queue.Start(ctx, s.db, s.perform); err == nil {
			s.background.Go(s.patrol)
		}
	}
	go s.followOperator(s.operatorFiles())
	if left := s.recover(ctx); left != nil {
		s.Log.Error("some of what a crash left could not be tidied", "error", left)
	}
	return err
}

// Store returns where the conversations are, those of no session too.
func (s *Service) Store() *eventstore.Store { return s.store }

// Ready says why the service should be sent no new work, if there is a reason.
func (s *Service) Ready(ctx context.Context) error {
	s.mu.Lock()
	draining := s.draining
	s.mu.Unlock()
	if draining {
		return errDraining
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM tenants WHERE id = ''`).Scan(new(int)); err != nil {
		return ErrDown
	}
	return nil
}

// Drain takes no more sessions or messages, and waits for the runs. When ctx ends it cancels them.
func (s *Service) Drain(ctx context.Context) {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.end)()
	if s.queue != nil {
		s.queue.Stop(ctx)
	}
	s.running.Wait()
	s.endStreams()
}

// Drained ends when Drain is over, and there is nothing left to follow.
func (s *Service) Drained() context.Context { return s.drained }

// Close cancels the runs, and closes the workspaces and the database.
func (s *Service) Close() error {
	s.end()
	s.Drain(s.life)
	s.mu.Lock()
	runtimes := s.runtimes
	s.runtimes = nil
	for session := range s.desks {
		go s.closeDesk(session)
	}
	s.mu.Unlock()
	s.open.Wait()
	s.background.Wait()
	if s.queue != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		s.queue.Stop(ctx)
	}
	errs := []error{s.Home.close()}
	for _, r := range runtimes {
		errs = append(errs, r.Close())
	}
	return errors.Join(append(errs, s.db.Close())...)
}
