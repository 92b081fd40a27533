package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/run/providers"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/spf13/cobra"
)

// hostingFlags are those of the commands that make private copies.
type hostingFlags struct {
	modelFlags
	sandbox host.Sandbox
}

func (f *hostingFlags) register(c *cobra.Command) {
	f.modelFlags.register(c)
	set := c.Flags()
	set.StringVar(&f.sandbox.Kind, "sandbox", os.Getenv("BASIS_SANDBOX"), "confine a copy's programs by this `KIND`: bubblewrap, landlock or none (or BASIS_SANDBOX)")
	set.BoolVar(&f.sandbox.Network, "sandbox-network", false, "let a copy's programs use the network, and contact the URLs that it names")
	set.StringSliceVar(&f.sandbox.Env, "sandbox-env", nil, "let a copy's files read the variables that match these `GLOBS`")
	set.StringSliceVar(&f.sandbox.Expose, "sandbox-expose", nil, "let a copy's programs also read these `DIRS`")
}

// openService opens the tenants for a command that only looks after them.
func (a *app) openService(ctx context.Context) (*tenancy.Service, error) {
	dataDir, err := folders.Data()
	if err != nil {
		return nil, err
	}
	configDir, _ := folders.Config()
	machine, _ := os.Hostname()
	url, node := strings.TrimSpace(os.Getenv("BASIS_DATABASE_URL")), cmp.Or(os.Getenv("BASIS_NODE"), machine, "node")
	switch {
	case url != "" && !database.IsURL(url):
		return nil, usagef("BASIS_DATABASE_URL must start with postgres://")
	case !filepath.IsLocal(node) || filepath.Base(node) != node:
		return nil, usagef("BASIS_NODE is %q: it names a folder, so use letters and digits", node)
	}
	return tenancy.Open(ctx, tenancy.Config{DatabaseURL: url, Node: node, DataDir: dataDir, ConfigDir: configDir, Log: a.log, IdleAfter: 10 * time.Minute})
}

// equip makes a service able to open sessions. Unless strict, it makes do with the best sandbox that there is.
func (a *app) equip(ctx context.Context, s *tenancy.Service, f hostingFlags, strict bool) (err error) {
	if a.noDiscovery {
		return usagef("--no-discovery does not apply to private copies")
	}
	megabytes, badSize := setting("BASIS_WORKSPACE_MAX_MB", 50)
	files, badCount := setting("BASIS_WORKSPACE_MAX_FILES", 20_000)
	kind, badKind := a.chooseSandbox(f.sandbox.Kind, strict)
	runtime, badRuntime := a.runtime()
	if err := cmp.Or(badSize, badCount, badKind, badRuntime); err != nil {
		return err
	}
	s.MaxBytes, s.MaxFiles, s.Budget, s.Approver = int64(megabytes)<<20, files, f.budget, a.standingAnswer()
	s.Runtime, s.Sandbox = runtime.WithConfig(providers.Env()), f.sandbox
	s.Sandbox.Kind, s.Sandbox.Expose = kind, nil
	for _, dir := range f.sandbox.Expose {
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		s.Sandbox.Expose = append(s.Sandbox.Expose, dir)
	}
	s.Workspace = func(root string) host.WorkspaceBuilder {
		b := a.posture(root).WithSystemPrompt(f.prompt())
		if kind == sandbox.None && f.sandbox.Kind == "" && !a.trustAll { // nobody has chosen to run a stranger's programs unconfined
			b = b.WithGate(func(host.Entry) error {
				return errors.New("there is no sandbox for the copy's own programs: install bubblewrap, or pass --trust")
			})
		}
		return b
	}
	return a.findModel(ctx, s, f.modelFlags)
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
		a.log.Warn(fmt.Sprintf("sessions get no execute, declared tool, plugin or stdio server, unless you choose --sandbox landlock or none: %v", missing))
		return "", nil
	case sandbox.Probe(sandbox.Landlock) == nil:
		a.log.Warn(fmt.Sprintf("falling back to Landlock, which confines less: %v", missing))
		return sandbox.Landlock, nil
	}
	a.log.Warn(fmt.Sprintf("programs in a copy are NOT confined, and can reach all that you can: %v", missing))
	return sandbox.None, nil
}

// findModel settles the model once, as a workspace with only the operator's files would. A broken file is an error, and no model is not.
func (a *app) findModel(ctx context.Context, s *tenancy.Service, f modelFlags) error {
	blank, err := tenancy.Blank(s.DataDir)
	if err != nil {
		return err
	}
	var provider model.Provider
	runtime := s.Runtime.WithModel(model.ID(f.model)).WithProviderResolver(f.provider, func(c model.Config) (_ model.Provider, err error) {
		provider, err = providers.Resolve(c)
		return provider, err
	})
	w, err := host.NewWorkspaceBuilder(blank).WithRuntimeBuilder(runtime).WithLazyStart().Open(ctx)
	if _, broken := errors.AsType[*host.ConfigError](err); broken {
		return err
	}
	if s.NoModel = err; err != nil {
		return context.Cause(ctx)
	}
	s.Provider, s.Model = provider, w.Model()
	return w.Close()
}
