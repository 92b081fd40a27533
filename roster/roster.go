// Package roster chooses which of the tools that a workspace can reach are
// offered. A tool that is not offered cannot be called either.
package roster

import (
	"fmt"
	"path"
	"slices"
)

// Roster is a rule over tool names. Patterns are names, or globs in the
// syntax of [path.Match]. The zero Roster offers everything.
type Roster struct {
	limited bool // Only with no patterns offers nothing, unlike the zero value
	only    []string
	hidden  []string
}

// Default offers every tool.
func Default() Roster { return Roster{} }

// Only offers just the tools that match.
func Only(patterns ...string) Roster {
	return Roster{limited: true, only: slices.Clone(patterns)}
}

// Hide offers every tool but those that match.
func Hide(patterns ...string) Roster { return Default().Hide(patterns...) }

// Hide returns a roster that also leaves out the tools that match.
func (r Roster) Hide(patterns ...string) Roster {
	r.hidden = slices.Concat(r.hidden, patterns)
	return r
}

// Offers reports whether the named tool is on the roster.
func (r Roster) Offers(name string) bool {
	return (!r.limited || matches(r.only, name)) && !r.Hides(name)
}

// Hides reports whether the named tool is left out by Hide, and not just missing from Only.
func (r Roster) Hides(name string) bool { return matches(r.hidden, name) }

// Check reports a malformed pattern, which would otherwise match nothing and so hide nothing.
func (r Roster) Check() error {
	for _, pattern := range slices.Concat(r.only, r.hidden) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a valid pattern: use a name, with * and ? as wildcards", pattern)
		}
	}
	return nil
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}
