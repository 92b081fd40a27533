package copies

import (
	"context"
	"fmt"
	"io"
	"path"
)

// installed reports whether a folder of this name holds what can be fetched again.
func installed(name string) bool {
	return name == "node_modules" || name == "__pycache__" || name == ".venv"
}

// built reports whether a folder of this name often holds a build's output. It may as well hold source.
func built(name string) bool { return name == "build" || name == "dist" }

// omissions decides which of a copy's entries a patch leaves out, and names them, so that no work goes missing in silence.
type omissions struct {
	ignores // of the copy
	notes   []string
	unnamed int
}

// place is where an entry of the copy is.
type place struct {
	path    string
	copied  bool // the snapshot has it too, so it counts whatever its name
	inBuild bool // it is below a folder with a built name
}

// omit reports whether an entry is left out.
func (o *omissions) omit(ctx context.Context, at place, f form) bool {
	name, shown, why := path.Base(at.path), listed(at.path, f), ""
	switch {
	case f == special:
		why = "it is not a file, a folder or a link"
	case gitsOwn(name, f):
		why = "git refuses that name"
	case at.copied:
		return false
	case f == isFolder && installed(name):
		why = "it holds installed packages or a cache"
	case (at.inBuild || f == isFolder && built(name)) && o.ignored(ctx, at.path, f):
		why = "git ignores it"
	default:
		return false
	}
	if len(o.notes) < maxSkipped {
		o.notes = append(o.notes, fmt.Sprintf("%q: %s", shown, why))
	} else {
		o.unnamed++
	}
	return true
}

// write adds comments, which git apply passes over if they come before the first change.
func (o *omissions) write(w io.Writer) {
	for _, note := range o.notes {
		fmt.Fprintf(w, "# This patch leaves out %s.\n", note)
	}
	if o.unnamed > 0 {
		fmt.Fprintf(w, "# This patch leaves out %d more.\n", o.unnamed)
	}
}
