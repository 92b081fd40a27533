package builtin

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/tool"
)

var writeFile = &builtin[writeRequest]{
	spec: tool.Spec{
		Name: "write_file",
		Description: "Create a file in the workspace, or replace all of one, making any missing folders. " +
			"To change part of a file, use edit_file. It never writes .git, .basis or .mcp.json.",
		SideEffect: tool.Process,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"path": {"type": "string", "minLength": 1, "description": "The file, relative to the workspace root."},
				"content": {"type": "string", ` +
			`"description": "The whole of the file. It is written exactly as given, with no newline added."}
			},
			"required": ["path", "content"],
			"additionalProperties": false
		}`),
	},
}

type writeRequest struct{ Path, Content string }

func (r writeRequest) plan() tool.Plan { return tool.Plan{Writes: []string{r.Path}} }

func (r writeRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	if err := r.write(ctx, w); err != nil {
		return tool.Result{}, cannot("write", r.Path, err)
	}
	return tool.Text(fmt.Sprintf("wrote %s to %s\n", plural.Count(len(r.Content), "byte"), shown(r.Path))), nil
}

func (r writeRequest) write(ctx context.Context, w workspace) error {
	name, err := w.writable(r.Path)
	if err != nil {
		return err
	}
	if err := w.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return w.rewrite(ctx, name, func() (string, error) { return r.Content, nil })
}
