package hooks

import "slices"

// Action is what a call does, whichever tool or agent does it. Paths are clean,
// with links resolved, and relative to the workspace's root when inside it.
type Action struct {
	Kind     string     `json:"kind"`     // "shell", "read", "write", "search" or "other"
	Commands [][]string `json:"commands"` // each simple command as its arguments, the program by its base name
	Reads    []string   `json:"reads"`
	Writes   []string   `json:"writes"`
	Removes  []string   `json:"removes"` // those of Writes that are deleted with all that is in them
	Opaque   bool       `json:"opaque"`  // which program will run cannot be known
}

func (a Action) clone() Action {
	a.Commands, a.Reads, a.Writes, a.Removes = slices.Clone(a.Commands), slices.Clone(a.Reads), slices.Clone(a.Writes), slices.Clone(a.Removes)
	for i, argv := range a.Commands {
		a.Commands[i] = slices.Clone(argv)
	}
	return a
}
