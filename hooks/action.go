package hooks

import (
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/tool"
)

// Action is what a call does, whichever tool does it.
type Action struct {
	Kind     string     `json:"kind"`     // "shell" for a call that starts a command, else "other"
	Commands [][]string `json:"commands"` // each as its arguments, the program by its base name
	Reads    []string   `json:"reads"`
	Writes   []string   `json:"writes"`
	Opaque   bool       `json:"opaque"` // which program will run cannot be known
}

func actionOf(plan tool.Plan) Action {
	a := Action{Kind: "other", Commands: [][]string{}, Reads: []string{}, Writes: []string{}}
	if len(plan.Command) > 0 {
		argv := slices.Clone(plan.Command)
		argv[0] = path.Base(argv[0])
		a.Kind, a.Commands, a.Opaque = "shell", [][]string{argv}, strings.Contains(argv[0], "${")
	}
	return a
}

func (a Action) clone() Action {
	a.Commands, a.Reads, a.Writes = slices.Clone(a.Commands), slices.Clone(a.Reads), slices.Clone(a.Writes)
	for i, argv := range a.Commands {
		a.Commands[i] = slices.Clone(argv)
	}
	return a
}
