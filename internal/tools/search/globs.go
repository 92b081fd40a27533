package search

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globs chooses the files to search. A glob with a slash matches the path
// from the root or from start, and one without matches the base name.
type globs struct {
	include, exclude []string
	start            string
}

func parseGlobs(list, start string) (globs, error) {
	g := globs{start: start}
	// The matcher tries every combination of alternatives, and cannot be interrupted.
	if strings.Count(list, "{") > 3 || strings.Count(list, ",") > 30 || strings.Count(list, "**") > 4 {
		return g, errors.New("the glob is too involved: the limits are three {…} groups, 30 commas and four **")
	}
	for _, item := range splitGlobs(list) {
		switch glob, negated := strings.CutPrefix(strings.TrimSpace(item), "!"); {
		case !doublestar.ValidatePattern(glob):
			return g, fmt.Errorf("the glob `%s` is malformed: close each [ and {, or put a backslash before it; "+
				"`*.go` and `src/**/*.{ts,tsx}` are globs", glob)
		case negated:
			g.exclude = append(g.exclude, glob)
		case glob != "":
			g.include = append(g.include, glob)
		}
	}
	return g, nil
}

// splitGlobs cuts at each comma that follows a whole glob, so not at one in {…} or […], or after a backslash.
func splitGlobs(list string) (items []string) {
	from := 0
	for i, c := range list {
		if c == ',' && doublestar.ValidatePattern(list[from:i]) {
			items, from = append(items, list[from:i]), i+1
		}
	}
	return append(items, list[from:])
}

func (g globs) selects(file string) bool {
	matches := func(glob string) bool {
		if !strings.Contains(glob, "/") {
			return doublestar.MatchUnvalidated(glob, path.Base(file))
		}
		glob = strings.TrimPrefix(glob, "./")
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(file, g.start+"/"))
	}
	return (g.include == nil || slices.ContainsFunc(g.include, matches)) && !slices.ContainsFunc(g.exclude, matches)
}
