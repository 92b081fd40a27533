package trial

import (
	"context"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Alone gives fn an empty workspace that has all of one package, and none of the user's or a repository's files.
// That is where the package's own cases hold: elsewhere, a stricter rule would fail those that expect a call to pass.
func Alone(ctx context.Context, runtime host.RuntimeBuilder, gate host.Gate, e packages.Entry, fn func(*host.Workspace) error) error {
	scratch, err := os.MkdirTemp("", "basisd-trial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root, err := folders.Canonical(scratch)
	if err != nil {
		return err
	}
	config := filepath.Join(root, "config")
	dirs := map[conf.Scope]string{conf.Workspace: filepath.Join(root, ".basis"), conf.Global: config, conf.System: folders.System}
	dir := dirs[e.Origin.Scope]
	manifest := rawjson.Must(map[string]any{"schema": 1, packages.Key: map[string]packages.Source{e.Name: e.Pin.Source}})
	w, err := host.NewWorkspaceBuilder(root).WithRuntimeBuilder(runtime.WithConfigDir(config)).WithGate(gate).WithLazyStart().
		WithPackagesDraft(filepath.Join(dir, packages.Manifest+".json"), string(manifest)).
		WithPackagesDraft(filepath.Join(dir, packages.Lock), packages.LockText([]packages.Entry{e})).Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	return fn(w)
}
