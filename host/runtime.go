package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/audit"
	"github.com/basisd/basisd/internal/builtin"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/tool"
	"github.com/hashicorp/go-hclog"
)

// RuntimeBuilder is the recipe for a Runtime. It is a value: each With method returns a changed copy.
type RuntimeBuilder struct {
	mode         audience.Mode
	tools        []tool.Tool
	interceptors []hooks.Interceptor
	configDir    string
	dataDir      string
	retention    time.Duration
	log          hclog.Logger
}

// NewRuntimeBuilder returns the default recipe: an Exclusive ledger, the user's folders and no logging.
func NewRuntimeBuilder() RuntimeBuilder { return RuntimeBuilder{} }

// WithLedger sets whether workspaces in different directories may use the same tool name.
func (b RuntimeBuilder) WithLedger(mode audience.Mode) RuntimeBuilder {
	b.mode = mode
	return b
}

// WithTool adds a tool that every workspace can reach, and whose name none can take.
func (b RuntimeBuilder) WithTool(t tool.Tool) RuntimeBuilder {
	b.tools = appended(b.tools, t)
	return b
}

// WithInterceptor adds Go code that is asked about every workspace's calls, before any hook.
func (b RuntimeBuilder) WithInterceptor(i hooks.Interceptor) RuntimeBuilder {
	b.interceptors = appended(b.interceptors, i)
	return b
}

// WithConfigDir sets the folder of the user's global files.
func (b RuntimeBuilder) WithConfigDir(dir string) RuntimeBuilder {
	b.configDir = dir
	return b
}

// WithDataDir sets the folder that holds the audit log.
func (b RuntimeBuilder) WithDataDir(dir string) RuntimeBuilder {
	b.dataDir = dir
	return b
}

// WithAuditRetention sets how long the audit log is kept. The data folder remembers it; until set, it is 90 days.
func (b RuntimeBuilder) WithAuditRetention(keep time.Duration) RuntimeBuilder {
	b.retention = keep
	return b
}

// WithLogger sets where warnings and plugins' logs go.
func (b RuntimeBuilder) WithLogger(log hclog.Logger) RuntimeBuilder {
	b.log = log
	return b
}

// appended never shares its array with s, which other copies of a builder still hold.
func appended[T any](s []T, more ...T) []T { return slices.Concat(s, more) }

// Runtime is what workspaces share: the name ledger, global tools,
// interceptors and the audit log. It is safe for concurrent use.
type Runtime struct {
	ledger       *audience.Ledger
	globals      []*entry
	interceptors hooks.Chain
	configDir    string
	folders      []string // all of basisd's own
	audit        *audit.Writer
	log          hclog.Logger

	mu   sync.Mutex
	open map[*Workspace]bool // nil once closed
}

// Build makes the Runtime.
func (b RuntimeBuilder) Build() (*Runtime, error) {
	r := &Runtime{log: cmp.Or(b.log, hclog.NewNullLogger()), open: map[*Workspace]bool{}}
	var err error
	if r.configDir, err = folderOr(b.configDir, folders.Config); err != nil {
		r.log.Debug("there is no folder of global files", "error", err)
	}
	dataDir, err := folderOr(b.dataDir, folders.Data)
	if err != nil {
		return nil, fmt.Errorf("finding a folder for the audit log: %w", err)
	}
	if b.retention < 0 {
		return nil, errors.New("the audit log's retention is negative")
	}
	r.audit = audit.NewWriter(audit.Dir(dataDir), b.retention)

	for _, i := range b.interceptors {
		p, faults := hooks.CheckInterceptor(launch.Site{Log: r.log}, i)
		if len(faults) > 0 {
			return nil, configError(faults.Problems(p.String()))
		}
		r.interceptors = append(r.interceptors, p)
	}
	r.folders = slices.DeleteFunc([]string{r.configDir, dataDir, folders.System}, func(dir string) bool { return dir == "" })
	builtins, builtinErr := newEntries(builtin.Tools(r.folders...), provenance{source: builtinSource})
	own, err := newEntries(b.tools, provenance{source: "runtime"})
	if err := cmp.Or(builtinErr, err); err != nil {
		return nil, err
	}
	r.globals = append(builtins, own...)
	if r.ledger, err = audience.NewLedger(b.mode, claimsOf(r.globals)...); err != nil {
		return nil, err
	}
	return r, nil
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
	return errors.Join(together(closers), together(closersOf(r.globals)))
}

func closersOf(entries []*entry) []func() error {
	var closers []func() error
	for _, e := range entries {
		if c, ok := e.tool.(io.Closer); ok {
			closers = append(closers, c.Close)
		}
	}
	return closers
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
