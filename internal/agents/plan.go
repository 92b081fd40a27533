package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

// plan says what an input would do, for an agent whose current folder is dir.
func (n native) plan(in map[string]any, dir string) (tool.Plan, error) {
	paths, err := n.pathsIn(in, dir)
	switch {
	case err != nil:
		return tool.Plan{}, err
	case n.like == execute:
		return planShell(in["command"], cmp.Or(append(paths, dir)...))
	case n.patches:
		patch, _ := in["command"].(string)
		changes, err := readPatch(patch, dir)
		return tool.Plan{Writes: touched(changes)}, err
	case n.searches() && len(paths) == 0:
		return tool.Plan{Reads: []string{cmp.Or(dir, ".")}, Searches: true}, nil
	case len(paths) == 0:
		return tool.Plan{}, fmt.Errorf("the input names no file in %q", n.paths[0])
	case n.like == writeFile || n.like == editFile:
		return tool.Plan{Writes: paths}, nil
	}
	return tool.Plan{Reads: paths, Searches: n.searches(), Globs: slices.Contains(n.paths, "include")}, nil
}

func (n native) searches() bool { return n.like == search || n.like == listFiles }

func planShell(command any, dir string) (tool.Plan, error) {
	text, ok := command.(string)
	if !ok {
		return tool.Plan{}, fmt.Errorf("the input has no text in %q", "command")
	}
	return tool.Plan{Shell: text, Dir: dir}, nil
}

// pathsIn returns every path that an input names, as seen from dir.
func (n native) pathsIn(in map[string]any, dir string) ([]string, error) {
	var paths []string
	for _, key := range n.paths {
		values, isList := in[key].([]any)
		if !isList || n.like != readFile { // only a read takes several
			values = []any{in[key]}
		}
		for _, value := range values {
			path, ok := value.(string)
			if !ok && value != nil {
				return nil, fmt.Errorf("the input's %q is not a path", key)
			}
			if path != "" {
				paths = append(paths, from(dir, path))
			}
		}
	}
	return paths, nil
}

// from returns path as an agent in dir would find it.
func from(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
