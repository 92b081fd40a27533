// Package action works out what a call does, in the same terms whichever tool or agent makes it.
package action

import (
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

// Action is what a call does. Package hooks documents the fields.
type Action struct {
	Kind     string     `json:"kind"`
	Commands [][]string `json:"commands"`
	Reads    []string   `json:"reads"`
	Writes   []string   `json:"writes"`
	Removes  []string   `json:"removes"`
	Opaque   bool       `json:"opaque"`
}

// Of returns the action of a plan, in the workspace at root. No list in it is nil.
func Of(plan tool.Plan, _ string) Action {
	a := Action{Kind: "other", Commands: [][]string{}, Reads: []string{}, Writes: []string{}, Removes: []string{}}
	if len(plan.Command) > 0 {
		argv := slices.Clone(plan.Command)
		argv[0] = path.Base(argv[0])
		a.Kind, a.Commands, a.Opaque = "shell", [][]string{argv}, strings.Contains(argv[0], "${")
	}
	return a
}
