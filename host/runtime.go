package host

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/tools/builtin"
)

// Runtime is what workspaces share: the name ledger, global tools,
// interceptors, the audit log, the provider and the store. It is safe for concurrent use.
type Runtime struct {
	ledger       *audience.Ledger
	globals      []*entry
	held         ownedTools // none in a private runtime: its workspace holds them
	interceptors chain.Chain
	observer     func(Observation)
	models       engine.Choice
	store        agent.Store
	configDir    string
	dataDir      string
	packagesFrom string   // the data folder whose store is read
	folders      []string // all of basisd's own
	audit        *audit.Writer
	looks        *rate.Limiter // at files, by Watch
	log          hclog.Logger
	lastGood     *sync.Map // a folder and a list to its last good file; may be nil
	programs     sync.Map  // a Sandbox.MaxPrograms to its places

	mu   sync.Mutex
	open map[*Workspace]bool // nil once closed
}

// Build makes the Runtime.
func (b RuntimeBuilder) Build() (*Runtime, error) {
	r, err := b.build()
	if err == nil {
		r.held = b.tools
		r.held.hold()
	}
	return r, err
}

func (b RuntimeBuilder) build() (*Runtime, error) {
	r := &Runtime{models: b.models, store: b.store, observer: b.observer, open: map[*Workspace]bool{}}
	r.log = cmp.Or(b.log, hclog.NewNullLogger())
	r.lastGood = b.lastGood
	r.looks = rate.NewLimiter(looksPerSecond, looksPerSecond)
	var err error
	if r.configDir, err = folderOr(b.configDir, folders.Config); err != nil {
		r.log.Debug("there is no folder of global files", "error", err)
	}
	if r.dataDir, err = folderOr(b.dataDir, folders.Data); err != nil {
		return nil, fmt.Errorf("finding a folder for the audit log: %w", err)
	}
	if r.packagesFrom, err = filepath.Abs(cmp.Or(b.packagesFrom, r.dataDir)); err != nil {
		return nil, err
	}
	if b.retention < 0 {
		return nil, errors.New("the audit log's retention is negative")
	}
	r.audit = audit.NewWriter(audit.Dir(r.dataDir), b.retention)

	for _, i := range b.interceptors {
		p, faults := chain.CheckInterceptor(launch.Site{Log: r.log}, i)
		if len(faults) > 0 {
			return nil, configError(faults.Problems(p.String()))
		}
		r.interceptors = append(r.interceptors, p)
	}
	r.folders = slices.DeleteFunc([]string{r.configDir, r.dataDir, folders.System}, func(dir string) bool { return dir == "" })
	builtins, builtinErr := newEntries(builtin.Tools(r.folders...), provenance{source: builtinSource})
	forRuns, forRunsErr := newEntries(loop.Tools(), provenance{source: builtinSource, runOnly: true})
	own, err := newEntries(b.tools.tools(), provenance{source: "runtime"})
	if err := cmp.Or(builtinErr, forRunsErr, err); err != nil {
		return nil, err
	}
	r.globals = slices.Concat(builtins, forRuns, own)
	// Each workspace has a load_skill of its own, or none, but the name is never free.
	reserved := audience.Claim{Name: loop.LoadSkillName, Source: "a builtin tool"}
	if r.ledger, err = audience.NewLedger(b.mode, append(claimsOf(r.globals), reserved)...); err != nil {
		return nil, err
	}
	return r, nil
}

const nameIsOurs = "%s: a built-in or Go tool has this name: choose another"

// reserves reports whether a name is the runtime's.
func (r *Runtime) reserves(name string) bool {
	return name == loop.LoadSkillName || slices.ContainsFunc(r.globals, func(e *entry) bool { return e.info.Name == name })
}

func folderOr(chosen string, usual func() (string, error)) (string, error) {
	if chosen == "" {
		return usual()
	}
	return filepath.Abs(chosen)
}

func (r *Runtime) attach(w *Workspace) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		return ErrClosed
	}
	r.open[w] = true
	return nil
}

func (r *Runtime) detach(w *Workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, w)
}

// Close closes the workspaces that are still open, and then the runtime's own tools.
func (r *Runtime) Close() error {
	r.mu.Lock()
	open := r.open
	r.open = nil
	r.mu.Unlock()
	if open == nil {
		return nil
	}
	var closers []func() error
	for w := range open {
		closers = append(closers, w.Close)
	}
	defer r.audit.Close()
	return errors.Join(together(closers), r.held.close())
}

// together runs functions at once, so that a slow one delays no other.
func together(functions []func() error) error {
	errs := make([]error, len(functions))
	var wg sync.WaitGroup
	for i, fn := range functions {
		wg.Go(func() { errs[i] = guarded(fn) })
	}
	wg.Wait()
	return errors.Join(errs...)
}
