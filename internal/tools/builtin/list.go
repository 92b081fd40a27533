package builtin

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/tools/walk"
	"github.com/basisd/basisd/tool"
)

const maxEntries = 2000

var listFiles = &builtin[listRequest]{
	defaults: listRequest{Path: ".", Depth: 2},
	spec: tool.Spec{
		Name: "list_files",
		Description: "List the files and folders under a folder of the workspace, one path a line; folders end in /. " +
			"It leaves out .git and what git ignores, and shows dependency, cache and build folders without their contents: " +
			"list one to see inside. " +
			"It stops at 2000 paths, and says so.",
		SideEffect: tool.ReadOnly,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"path": {"type": "string", "default": ".", "description": "The folder, relative to the workspace root."},
				"depth": {"type": "integer", "minimum": 1, "maximum": 100, "default": 2, ` +
			`"description": "How many levels to list: 1 is only the folder's own entries."}
			},
			"additionalProperties": false
		}`),
	},
}

type listRequest struct {
	Path  string
	Depth integer
}

func (r listRequest) plan() tool.Plan { return searches(r.Path) }

func searches(folder string) tool.Plan {
	return tool.Plan{Reads: []string{cmp.Or(folder, ".")}, Searches: true}
}

func (r listRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	start, err := w.existing(r.Path)
	if err != nil {
		return tool.Result{}, cannot("list", r.Path, err)
	}
	paths, cut, err := walk.List(ctx, w.root, start, int(r.Depth), maxEntries)
	if err != nil {
		return tool.Result{}, cannot("list", r.Path, err)
	}
	var list strings.Builder
	for _, path := range paths {
		fmt.Fprintln(&list, shown(w.prefix+path))
	}
	switch {
	case cut:
		fmt.Fprintf(&list, "[cut at %d paths: list a subfolder, or use a smaller depth]\n", maxEntries)
	case len(paths) == 0:
		list.WriteString("[the folder is empty, or all that it holds is ignored]\n")
	}
	return tool.Text(list.String()), nil
}

// shown quotes a path that could be taken for two lines, for a notice or for another path.
func shown(path string) string {
	likeNotice := strings.HasPrefix(path, "[") && strings.HasSuffix(path, "]")
	if likeNotice || strings.HasPrefix(path, `"`) || plain.Line(path) != path || strings.ContainsAny(path, "\u2028\u2029") {
		return strconv.Quote(path)
	}
	return path
}
