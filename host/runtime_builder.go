package host

import (
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/tool"
)

// RuntimeBuilder is the recipe for a Runtime. It is a value: each With method returns a changed copy.
type RuntimeBuilder struct {
	mode         audience.Mode
	tools        ownedTools
	interceptors []hooks.Interceptor
	configDir    string
	dataDir      string
	packagesFrom string
	retention    time.Duration
	log          hclog.Logger
	observer     func(Observation)
	lastGood     *sync.Map
	models       engine.Choice
	store        agent.Store
}

// Format shows nothing, under any verb: a builder can hold credentials.
func (RuntimeBuilder) Format(f fmt.State, _ rune) { fmt.Fprint(f, "host.RuntimeBuilder") }

// NewRuntimeBuilder returns the default recipe: an Exclusive ledger, the user's folders and no logging.
func NewRuntimeBuilder() RuntimeBuilder { return RuntimeBuilder{} }

// WithLedger sets whether workspaces in different directories may use the same tool name.
func (b RuntimeBuilder) WithLedger(mode audience.Mode) RuntimeBuilder {
	b.mode = mode
	return b
}

// WithTool adds a tool that every workspace can reach, and whose name none can take.
// If it is an io.Closer, it is closed with the last open runtime that has it from this call.
func (b RuntimeBuilder) WithTool(t tool.Tool) RuntimeBuilder {
	b.tools = appended(b.tools, &ownedTool{tool: t})
	return b
}

// WithInterceptor adds Go code that is asked about every workspace's calls, before any hook.
func (b RuntimeBuilder) WithInterceptor(i hooks.Interceptor) RuntimeBuilder {
	b.interceptors = appended(b.interceptors, deepCopy(i))
	return b
}

// WithConfigDir sets the folder of the user's global files.
func (b RuntimeBuilder) WithConfigDir(dir string) RuntimeBuilder {
	b.configDir = dir
	return b
}

// WithDataDir sets the folder that holds the audit log, the workspaces' memories and the installed packages.
func (b RuntimeBuilder) WithDataDir(dir string) RuntimeBuilder {
	b.dataDir = dir
	return b
}

// WithPackagesFrom finds installed packages in another data folder, such as one that several runtimes share.
func (b RuntimeBuilder) WithPackagesFrom(dataDir string) RuntimeBuilder {
	b.packagesFrom = dataDir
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

// WithObserver has fn called at the end of each Call. It must be quick.
func (b RuntimeBuilder) WithObserver(fn func(Observation)) RuntimeBuilder {
	b.observer = fn
	return b
}

// WithProvider sets who answers every workspace's runs, whichever a config.json names.
func (b RuntimeBuilder) WithProvider(p model.Provider) RuntimeBuilder {
	return b.WithProviderResolver(p.Name(), func(model.Config) (model.Provider, error) { return p, nil })
}

// WithProviderResolver has Open call resolve with each workspace's config, to get its provider.
// A name, unless it is empty, takes the place of the config's. resolve should do no I/O.
func (b RuntimeBuilder) WithProviderResolver(name string, resolve func(model.Config) (model.Provider, error)) RuntimeBuilder {
	b.models.Provider, b.models.Resolve = name, resolve
	return b
}

// WithModel chooses the model for the workspaces whose builder does not, whichever a config.json names.
func (b RuntimeBuilder) WithModel(s model.Selector) RuntimeBuilder {
	b.models.Model = s
	return b
}

// WithConfig gives the answers that a workspace's own config leaves open.
func (b RuntimeBuilder) WithConfig(c model.Config) RuntimeBuilder {
	b.models.Fallback = c
	return b
}

// WithStore sets where conversations are kept. Without one, none can be resumed. Close it after the runtime.
func (b RuntimeBuilder) WithStore(s agent.Store) RuntimeBuilder {
	b.store = s
	return b
}
