package doctor

import (
	"os"
	"path/filepath"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/agents/connect"
)

// Found is an agent that is installed, or that the project's or the user's settings connect.
type Found struct {
	connect.Project
	Path   string // of its program; empty if that is not on PATH
	Status connect.Status
}

// Find returns the agents that could work in the workspace at root. It runs nothing.
func Find(root string) (found []Found, _ error) {
	for _, a := range agents.All {
		project, err := connect.For(a, root)
		if err != nil {
			return nil, err
		}
		if f := (Found{project, OnPath(a.Program), project.Inspect()}); f.Path != "" || len(f.Status.Hooks) > 0 {
			found = append(found, f)
		}
	}
	return found, nil
}

// OnPath returns where a program is, or "". It skips PATH's relative folders, which a repository could fill.
func OnPath(program string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, program)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(dir) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
