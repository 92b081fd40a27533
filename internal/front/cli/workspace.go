package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/process/trust"
)

// place is a workspace that has been found, and can be opened.
type place struct {
	root    string
	runtime host.RuntimeBuilder // that builder has
	builder host.WorkspaceBuilder
	dataDir string
	hooks   lasting.Policy // the repository's; zero without discovery

	consent  *trust.Store
	consents map[string]*trust.Store // by .basis/ folder: that one, and those of the workspaces around it whose hooks apply
}

// here is the workspace that the command line means.
func (a *app) here() (place, error) {
	root, err := a.findRoot()
	if err != nil {
		return place{}, err
	}
	return a.placeAt(root)
}

// placeAt also says, to the person at the terminal, if the hooks are not those that its files show.
func (a *app) placeAt(root string) (place, error) {
	p, err := a.quietPlaceAt(root)
	if err != nil || a.noDiscovery {
		return p, err
	}
	if isTerminal(os.Stderr) {
		if notice := p.hooks.NoticeOnce(); notice != "" {
			a.log.Warn(notice)
		}
	}
	for _, list := range []string{"hooks", packages.Manifest} {
		if outer := outerFile(p.hooks[0].Root, list); outer != "" {
			a.log.Warn(fmt.Sprintf("the %s in %s do not apply, because the workspace is %s", list, outer, root))
		}
	}
	return p, nil
}

func (a *app) quietPlaceAt(root string) (place, error) {
	dataDir, err := folders.Data()
	if err != nil {
		return place{}, err
	}
	runtime, err := a.runtime()
	if err != nil {
		return place{}, err
	}
	consent, err := trust.For(dataDir, root)
	if err != nil {
		return place{}, err
	}
	consents := map[string]*trust.Store{filepath.Join(root, ".basis"): consent}
	p := place{root: root, runtime: runtime, dataDir: dataDir, consent: consent, consents: consents}
	p.builder = a.posture(root).WithRuntimeBuilder(runtime).WithApprover(a.standingAnswer()).WithLastingHooks(dataDir).WithApprovalCodes()
	if a.noDiscovery {
		p.builder = p.builder.WithoutDiscovery()
	} else {
		p.hooks = lasting.Find(dataDir, root, func(...string) {})
	}
	for _, h := range p.hooks {
		if h.Root == root {
			continue
		}
		if p.consents[filepath.Join(h.Root, ".basis")], err = trust.For(dataDir, h.Root); err != nil {
			return place{}, err
		}
	}
	if !a.trustAll {
		p.builder = p.builder.WithGate(p.gate)
	}
	return p, nil
}

// posture returns a builder that offers what the flags allow.
func (a *app) posture(root string) host.WorkspaceBuilder {
	b := host.NewWorkspaceBuilder(root).WithToolRoster(a.roster()).WithShell(!a.noShell)
	if a.readOnly {
		return b.WithReadOnly()
	}
	return b
}

func (a *app) runtime() (host.RuntimeBuilder, error) {
	b := host.NewRuntimeBuilder().WithLedger(audience.Scoped).WithLogger(a.log)
	keep, err := retention()
	if keep > 0 {
		b = b.WithAuditRetention(keep)
	}
	return b, err
}

// retention is how long the log is kept, or zero if that is not set.
func retention() (time.Duration, error) {
	setting := os.Getenv("BASIS_LOG_DAYS")
	days, err := strconv.ParseUint(setting, 10, 16)
	if setting != "" && (err != nil || days == 0) {
		return 0, usagef("BASIS_LOG_DAYS is %q: use a number of days from 1 to 65535", setting)
	}
	return time.Duration(days) * 24 * time.Hour, nil
}

// findRoot applies -C, or else looks upward.
func (a *app) findRoot() (string, error) {
	start, err := folders.Canonical(cmp.Or(a.dir, "."))
	if err != nil || a.dir != "" {
		return start, err
	}
	return rootAbove(start)
}

// rootAbove looks upward for .basis/, no further than the git root. A submodule with none belongs to the repository around it.
func rootAbove(start string) (string, error) {
	dataDir, err := folders.Data()
	if err != nil {
		return "", err
	}
	fallback := ""
	for from := start; ; {
		checkout, err := repo.Of(from)
		for dir := range checkout.Upward(from) {
			is, unknown := lasting.IsWorkspace(dataDir, checkout, dir)
			if err = cmp.Or(err, unknown); err != nil {
				return "", fmt.Errorf("finding the workspace: %w", err)
			} else if is {
				return dir, nil
			}
		}
		if fallback = cmp.Or(fallback, checkout.Top, start); !checkout.IsSubmodule() {
			return fallback, nil
		}
		from = filepath.Dir(checkout.Top)
	}
}

// outerFile returns the nearest file of that name in a .basis/ above root.
func outerFile(root, name string) string {
	for dir := root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if file := existing(filepath.Join(dir, ".basis", name)); file != "" {
			return file
		}
	}
	return ""
}

// existing returns the spelling of one of our files that is there, or "".
func existing(stem string) string {
	for _, extension := range conf.Extensions {
		if _, err := os.Lstat(stem + extension); err == nil {
			return stem + extension
		}
	}
	return ""
}

// shorten returns path from the current folder, if it is inside it.
func shorten(path string) string {
	if dir, err := folders.Canonical("."); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// remembers reports whether the workspace's own hooks are remembered ones.
func (p place) remembers() bool { return len(p.hooks) > 0 && p.hooks[len(p.hooks)-1].Own.Remembered }
