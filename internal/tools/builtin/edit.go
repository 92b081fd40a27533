package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/basisd/basisd/tool"
)

// maxEdit is the size limit of a file to edit, before and after: it is held in memory.
const maxEdit = 32 << 20

var errTooLarge = fmt.Errorf("edit_file works on files of up to %d MiB, before and after the edit: "+
	"change this one with a program", maxEdit>>20)

var editFile = &builtin[editRequest]{
	spec: tool.Spec{
		Name: "edit_file",
		Description: "Replace exact text in a file of up to 32 MiB, and keep every other byte. " +
			"The old text must occur once, unless replace_all is set. " +
			"Write line breaks as \\n: they also match CRLF, and the new text gets the file's own. " +
			"It never changes .git, .basis or .mcp.json.",
		SideEffect: tool.Process,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"path": {"type": "string", "minLength": 1, "description": "The file, relative to the workspace root."},
				"old": {"type": "string", "minLength": 1, "description": "The text to replace, with its indentation ` +
			`and without read_file's line numbers. Include enough around it to make it unique."},
				"new": {"type": "string", "description": "The text to put in its place. Empty deletes it."},
				"replace_all": {"type": "boolean", "default": false, "description": "Replace every occurrence, however many."}
			},
			"required": ["path", "old", "new"],
			"additionalProperties": false
		}`),
	},
}

type editRequest struct {
	Path, Old, New string
	All            bool `json:"replace_all"`
}

func (r editRequest) check() error {
	if r.Old == r.New {
		return invalid("new", "it is the same as old, so nothing would change")
	}
	return nil
}

func (r editRequest) plan() tool.Plan {
	return tool.Plan{Reads: []string{r.Path}, Writes: []string{r.Path}}
}

func (r editRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	var summary string
	name, err := w.writable(r.Path)
	if err == nil {
		err = w.rewrite(ctx, name, func() (edited string, err error) {
			edited, summary, err = r.edit(w, name)
			return edited, err
		})
	}
	if err != nil {
		return tool.Result{}, cannot("edit", r.Path, err)
	}
	return tool.Text(summary), nil
}

func (r editRequest) edit(w workspace, name string) (edited, summary string, err error) {
	data, err := readEditable(w, name)
	if err != nil {
		return "", "", err
	}
	m := newMatcher(data, r.Old)
	lines := m.lines()
	switch {
	case len(lines) == 0:
		return "", "", m.missing()
	case len(lines) > 1 && !r.All:
		return "", "", ambiguous(lines)
	}
	edited, n, err := m.replace(r.New)
	if n == 1 {
		return edited, fmt.Sprintf("replaced the text at line %d of %s\n", lines[0], shown(r.Path)), err
	}
	return edited, fmt.Sprintf("replaced the text %d times in %s\n", n, shown(r.Path)), err
}

func readEditable(w workspace, name string) (string, error) {
	f, info, err := openRegular(w.root, name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info.Size() > maxEdit {
		return "", errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, maxEdit+1)) // it may be growing
	switch {
	case err != nil:
		return "", err
	case len(data) > maxEdit:
		return "", errTooLarge
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "", errors.New("it is UTF-16, which UTF-8 text would corrupt: convert it first, or replace all of it with write_file")
	case isBinary(data):
		return "", errors.New("it is a binary file: change it with a program")
	}
	return string(data), nil
}
