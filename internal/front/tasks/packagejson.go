package tasks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
)

// lifecycle is the scripts that a package manager runs by itself, as it installs, packs or publishes.
var lifecycle = strings.Fields(`preinstall install postinstall preuninstall uninstall postuninstall prepare dependencies
	prepack postpack prepublish prepublishOnly publish postpublish preversion version postversion`)

var lockFiles = [][2]string{
	{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
	{"package-lock.json", "npm"}, {"npm-shrinkwrap.json", "npm"},
}

func readPackageJSON(l *List, text string) error {
	// Its other problems are repeated keys, which npm allows, and which people use for comments.
	f := conf.Parse(l.name, conf.Workspace, []byte(text))
	if f.Root == nil && len(f.Problems) > 0 {
		return fmt.Errorf("line %d: %s", f.Problems[0].Line, f.Problems[0].Message)
	}
	scripts := f.Root.Get("scripts")
	if !f.Root.IsObject() || scripts != nil && !scripts.IsObject() {
		return errors.New(`expected an object, with an object under "scripts"`)
	}
	l.runner = []string{l.packageManager(), "run"}
	for name, script := range scripts.Members() {
		if isPrivate(name) || strings.HasPrefix(name, "/") || strings.HasPrefix(name, "#") || strings.TrimSpace(script.Text()) == "" {
			continue
		}
		around := func(when string) bool {
			main, ok := strings.CutPrefix(name, when)
			return ok && scripts.Get(main) != nil
		}
		if slices.Contains(lifecycle, name) || around("pre") || around("post") {
			l.skip(name, "the package manager runs it as a step of something else")
			continue
		}
		comment := cmp.Or(f.Root.Get("scripts-info").Get(name), scripts.Get("//"+name), scripts.Get("// "+name))
		l.add(task{name: name, description: cmp.Or(prose(comment.Text()), fmt.Sprintf("Run the %s script: %s", name, script.Text()))})
	}
	return nil
}

// packageManager looks upward, since a monorepo has one lock file for all its packages.
func (l *List) packageManager() string {
	for dir := l.dir; ; dir = filepath.Dir(dir) {
		var manifest struct{ PackageManager string }
		text, _ := conf.ReadText(filepath.Join(dir, "package.json"))
		_ = json.Unmarshal(text, &manifest)
		if name, _, _ := strings.Cut(manifest.PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
			return name
		}
		for _, lock := range lockFiles {
			if exists(filepath.Join(dir, lock[0])) {
				return lock[1]
			}
		}
		if dir == l.root || dir == filepath.Dir(dir) {
			return "npm"
		}
	}
}
