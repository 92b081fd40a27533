package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/tools/oauth"
)

// protected names what decides which programs run and which calls are allowed.
// They count at any depth, since a subfolder may be opened as a workspace, and
// in any letter case, since some file systems ignore it.
var protected = []string{".git", ".basis", ".mcp.json"}

// writable resolves the path of a file that is to be written.
func (w workspace) writable(path string) (string, error) {
	p, err := w.resolve(path)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(path, "/") || filepath.Base(path) == "." {
		return "", errFolder
	}
	if owner := w.protector(p); owner != "" {
		return "", fmt.Errorf("the file tools never change %s, by any path: ask the user to make this change", owner)
	}
	return p.name, nil
}

// protector returns the protected name that a place belongs to, if any.
func (w workspace) protector(p place) string {
	steps := strings.Split(strings.Join(append(p.links, p.name), "/"), "/")
	for _, name := range protected {
		named := slices.ContainsFunc(steps, func(step string) bool { return strings.EqualFold(step, name) })
		if named || slices.ContainsFunc(w.homes(name), func(home string) bool { return holds(home, p.name) }) {
			return name
		}
	}
	for _, folder := range w.ours {
		if home, err := w.resolve(folder); err == nil && holds(home.name, p.name) {
			return "basisd's own folders"
		}
	}
	return ""
}

var errLogins = errors.New("the file tools never read the tokens of the user's logins")

// logins returns a test for the files that hold the user's tokens, which a workspace such as a home folder has inside it.
func (w workspace) logins() func(name string) bool {
	var homes []string
	for _, folder := range w.ours {
		if home, err := w.resolve(oauth.Folder(folder)); err == nil {
			homes = append(homes, home.name)
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(homes, func(home string) bool { return holds(home, name) })
	}
}

// homes lists where a protected entry of the root really is: it may be a link, and so may the files in .basis and the hooks of .git.
func (w workspace) homes(name string) (homes []string) {
	for paths := []string{name}; len(paths) > 0; paths = paths[1:] {
		p, err := w.resolve(paths[0])
		if err != nil || slices.Contains(homes, p.name) {
			continue
		}
		homes = append(homes, p.name)
		switch {
		case name == ".basis":
			paths = append(paths, w.linksIn(p.name)...)
		case paths[0] == ".git":
			paths = append(paths, ".git/hooks", ".git/config")
		}
	}
	return homes
}

func (w workspace) linksIn(folder string) (links []string) {
	_ = fs.WalkDir(w.root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			links = append(links, name)
		}
		return nil
	})
	return links
}

// holds reports whether name is home or lies under it, in any letter case.
func holds(home, name string) bool {
	return home == "." || strings.HasPrefix(strings.ToLower(name)+"/", strings.ToLower(home)+"/")
}
