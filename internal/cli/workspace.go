package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/trust"
)

// place is a workspace that has been found, and can be opened.
type place struct {
	root    string
	runtime host.RuntimeBuilder // that builder has
	builder host.WorkspaceBuilder
	consent *trust.Store
}

// here is the workspace that the command line means.
func (a *app) here() (place, error) {
	root, err := a.findRoot()
	if err != nil {
		return place{}, err
	}
	return a.placeAt(root)
}

func (a *app) placeAt(root string) (place, error) {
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
	p := place{root: root, runtime: runtime, consent: consent}
	p.builder = a.posture(root).WithRuntimeBuilder(runtime).WithApprover(a.standingAnswer())
	if !a.trustAll {
		p.builder = p.builder.WithGate(p.gate)
	}
	if a.noDiscovery {
		p.builder = p.builder.WithoutDiscovery()
	} else if outer := outerHooks(root); outer != "" {
		a.log.Warn(fmt.Sprintf("the hooks in %s do not apply, because the workspace is %s", outer, root))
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
	if setting := os.Getenv("BASIS_LOG_DAYS"); setting != "" {
		days, err := strconv.ParseUint(setting, 10, 16)
		if err != nil || days == 0 {
			return b, usagef("BASIS_LOG_DAYS is %q: use a number of days from 1 to 65535", setting)
		}
		b = b.WithAuditRetention(time.Duration(days) * 24 * time.Hour)
	}
	return b, nil
}

// findRoot applies -C, or else looks upward.
func (a *app) findRoot() (string, error) {
	start, err := folders.Canonical(cmp.Or(a.dir, "."))
	if err != nil || a.dir != "" {
		return start, err
	}
	return rootAbove(start)
}

// rootAbove looks upward for .basis/, no further than the git root.
func rootAbove(start string) (string, error) {
	gitRoot, err := trust.GitRoot(start)
	if err != nil {
		return "", fmt.Errorf("finding the workspace: %w", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(filepath.Join(dir, ".basis"))
		if folders.Unanswered(err) { // to look on would leave out its hooks
			return "", fmt.Errorf("finding the workspace: %w", err)
		}
		// Outside a repository the walk can reach /tmp, where anyone may have left one.
		if err == nil && info.IsDir() && (gitRoot != "" || int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()) {
			return dir, nil
		}
		if dir == gitRoot || dir == filepath.Dir(dir) {
			return cmp.Or(gitRoot, start), nil
		}
	}
}

// outerHooks returns the nearest hooks file above root.
func outerHooks(root string) string {
	for dir := root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if file := existing(filepath.Join(dir, ".basis", "hooks")); file != "" {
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
