package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/run/engine"
	"github.com/basisd/basisd/internal/run/providers"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
)

// hostingFlags are those of the commands that make private copies.
type hostingFlags struct {
	modelFlags
	sandbox             host.Sandbox
	memoryMiB           uint
	processes, programs uint
	given               *pflag.FlagSet
}

func (f *hostingFlags) register(c *cobra.Command) {
	f.modelFlags.register(c)
	set := c.Flags()
	f.given = set
	set.StringVar(&f.sandbox.Kind, "sandbox", os.Getenv("BASIS_SANDBOX"),
		"confine a copy's programs by this `KIND`: bubblewrap, landlock or none (or BASIS_SANDBOX)")
	set.BoolVar(&f.sandbox.Network, "sandbox-network", false, "let a copy's programs use the network, and contact the URLs that it names")
	set.StringSliceVar(&f.sandbox.Env, "sandbox-env", nil, "let a copy's files read the variables that match these `GLOBS`")
	set.StringSliceVar(&f.sandbox.Expose, "sandbox-expose", nil, "let a copy's programs also read these `DIRS`")
	set.UintVar(&f.memoryMiB, "sandbox-memory", 4096, "let a session (without a cgroup, a process) use this many `MIB`; 0 for no limit")
	set.UintVar(&f.processes, "sandbox-processes", 512,
		"let a session (without a cgroup, a program) have `N` processes and threads; 0 for no limit")
	set.UintVar(&f.programs, "sandbox-programs", 32, "run `N` of a tenant's commands and hooks at once; 0 for no limit")
}

// limit sets a sandbox's limits. One that was not given is lowered to fit what the server is allowed.
func (f hostingFlags) limit(s *host.Sandbox) {
	s.MaxMemory = int64(min(f.memoryMiB, math.MaxInt32)) << 20
	s.MaxProcesses, s.MaxPrograms = int(min(f.processes, math.MaxInt32)), int(min(f.programs, math.MaxInt32))
	memory, processes, programs := sandbox.Fit(s.Kind, s.MaxMemory, s.MaxProcesses, s.MaxPrograms)
	if !f.given.Changed("sandbox-memory") {
		s.MaxMemory = memory
	}
	if !f.given.Changed("sandbox-processes") {
		s.MaxProcesses = processes
	}
	if !f.given.Changed("sandbox-programs") {
		s.MaxPrograms = programs
	}
}

// openService opens the tenants for a command that only looks after them.
func (a *app) openService(ctx context.Context) (*tenancy.Service, error) {
	c, err := a.storage()
	if err != nil {
		return nil, err
	}
	return tenancy.Open(ctx, c)
}

// storage returns the part of a service's config that says where things are kept.
func (a *app) storage() (c tenancy.Config, err error) {
	if c.DataDir, err = folders.Data(); err != nil {
		return c, err
	}
	c.ConfigDir, _ = folders.Config()
	machine, _ := os.Hostname()
	url, node := strings.TrimSpace(os.Getenv("BASIS_DATABASE_URL")), cmp.Or(os.Getenv("BASIS_NODE"), machine, "node")
	switch {
	case url != "" && !database.IsURL(url):
		return c, usagef("BASIS_DATABASE_URL must start with postgres://")
	case !filepath.IsLocal(node) || filepath.Base(node) != node:
		return c, usagef("BASIS_NODE is %q: it names a folder, so use letters and digits", node)
	}
	c.DatabaseURL, c.Node, c.Log, c.IdleAfter = url, node, a.log, 10*time.Minute
	return c, nil
}

// hosting returns the config of a service that opens sessions. Unless strict, it makes do with the best sandbox that there is.
func (a *app) hosting(ctx context.Context, f hostingFlags, policy tenancy.Policy, strict bool) (c tenancy.Config, err error) {
	if c, err = a.storage(); err != nil {
		return c, err
	}
	if a.noDiscovery {
		return c, usagef("--no-discovery does not apply to private copies")
	}
	megabytes, badSize := setting("BASIS_WORKSPACE_MAX_MB", 50)
	files, badCount := setting("BASIS_WORKSPACE_MAX_FILES", 20_000)
	kind, badKind := a.chooseSandbox(f.sandbox.Kind, strict)
	runtime, badRuntime := a.runtime()
	c.Retention, _ = retention() // badRuntime has the error
	if err := cmp.Or(badSize, badCount, badKind, badRuntime); err != nil {
		return c, err
	}
	c.Policy = policy
	c.MaxBytes, c.MaxFiles, c.Budget, c.Approver = int64(megabytes)<<20, files, f.budget, a.standingAnswer()
	c.Runtime, c.Sandbox = runtime.WithConfig(providers.Env()).WithLastGoodHooks(), f.sandbox
	c.Sandbox.Kind, c.Sandbox.Expose = kind, nil
	f.limit(&c.Sandbox)
	for _, dir := range f.sandbox.Expose {
		if dir, err = filepath.Abs(dir); err != nil {
			return c, err
		}
		c.Sandbox.Expose = append(c.Sandbox.Expose, dir)
	}
	c.Workspace = func(root string) host.WorkspaceBuilder {
		b := a.posture(root).WithSystemPrompt(f.prompt())
		if kind == sandbox.None && f.sandbox.Kind == "" && !a.trustAll { // nobody has chosen to run a stranger's programs unconfined
			b = b.WithGate(func(host.Entry) error {
				return errors.New("there is no sandbox for the copy's own programs: install bubblewrap, or pass --trust")
			})
		}
		return b
	}
	if err := checkOperatorFiles(c); err != nil {
		return c, err
	}
	choice := engine.Choice{Resolve: providers.Resolve, Provider: f.provider, Model: model.ID(f.model), Fallback: providers.Env()}
	var configs []model.Config
	if c.ConfigDir != "" {
		configs = append(configs, engine.ReadConfig(conf.Find(c.ConfigDir, "config", conf.Global)))
	}
	e, noModel := choice.Settle(ctx, configs) // sessions still have their tools
	c.Provider, c.Model, c.NoModel = e.Provider, e.Model, noModel
	return c, context.Cause(ctx)
}

func setting(variable string, usual int) (int, error) {
	text := os.Getenv(variable)
	n, err := strconv.ParseInt(cmp.Or(text, strconv.Itoa(usual)), 10, 32)
	if err != nil || n < 1 {
		return 0, usagef("%s is %q: use a whole number above 0", variable, text)
	}
	return int(n), nil
}

func (a *app) chooseSandbox(chosen string, strict bool) (string, error) {
	switch chosen {
	case sandbox.Bubblewrap, sandbox.Landlock, sandbox.None:
		return chosen, sandbox.Probe(chosen)
	case "":
	default:
		return "", usagef("--sandbox %q: use bubblewrap, landlock or none", chosen)
	}
	missing := sandbox.Probe(sandbox.Bubblewrap)
	switch {
	case missing == nil:
		return sandbox.Bubblewrap, nil
	case strict:
		const warning = "sessions get no execute, declared tool, plugin or stdio server, unless you choose --sandbox landlock or none: %v"
		a.log.Warn(fmt.Sprintf(warning, missing))
		return "", nil
	case sandbox.Probe(sandbox.Landlock) == nil:
		a.log.Warn(fmt.Sprintf("falling back to Landlock, which confines less: %v", missing))
		return sandbox.Landlock, nil
	}
	a.log.Warn(fmt.Sprintf("programs in a copy are NOT confined, and can reach all that you can: %v", missing))
	return sandbox.None, nil
}

// checkOperatorFiles finds what would keep every session from opening.
func checkOperatorFiles(c tenancy.Config) error {
	report, err := c.InspectOperator()
	if err == nil && len(report.Errors) > 0 {
		return &host.ConfigError{Problems: report.Errors}
	}
	return err
}
