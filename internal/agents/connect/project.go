// Package connect puts basisd into another agent's settings files, takes it out
// again, and recognises it there. Those files are the user's: an edit keeps
// every byte that is not ours.
package connect

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
)

// Project is one agent's settings, as they bear on one workspace.
type Project struct {
	*agents.Agent
	root     string
	checkout repo.Checkout
	user     agents.Files

	Start string // the folder where the agent starts, if not the current one
}

// For finds an agent's settings for the workspace at root.
func For(a *agents.Agent, root string) (Project, error) {
	home, _ := os.UserHomeDir()
	checkout, err := repo.Of(root)
	user := a.Settings.User(cmp.Or(home, os.DevNull)) // with no home, no file of the user's can be read
	return Project{Agent: a, root: root, checkout: checkout, user: user}, err
}

// dir is the folder whose settings connect edits.
func (p Project) dir() string {
	if p.Settings.AtTop {
		return cmp.Or(p.checkout.Top, p.root)
	}
	return p.root
}

func (p Project) files() agents.Files { return p.Settings.Project.In(p.dir()) }

// localFile returns the agent's file for this machine's hooks in this repository, or "".
func (p Project) localFile() string {
	if p.Settings.Local == "" || p.checkout.Top == "" {
		return ""
	}
	return filepath.Join(p.checkout.Main(), p.Settings.Local)
}

// base returns the nearest of the folders that hold agents' settings, such as the project's or the home folder, above a file.
func (p Project) base(file string) (base string) {
	home, _ := os.UserHomeDir()
	for _, dir := range []string{p.dir(), p.checkout.Main(), home} {
		if folders.Holds(dir, file) && len(dir) > len(base) {
			base = dir
		}
	}
	return base
}
