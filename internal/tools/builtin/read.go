package builtin

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/tool"
)

const (
	pageSize   = 64 << 10
	noticeRoom = 200 // kept free for saying how to go on
)

var readFile = &builtin[readRequest]{
	defaults: readRequest{Start: 1, End: unbounded},
	spec: tool.Spec{
		Name: "read_file",
		Description: "Read a text file in the workspace. Each line comes after its number and a tab, which are not part of the file. " +
			"A call returns up to 64 KiB; if there is more, a last line in brackets says how to go on.",
		SideEffect: tool.ReadOnly,
		InputSchema: []byte(`{
			"type": "object",
			"properties": {
				"path": {"type": "string", "minLength": 1, "description": "The file, relative to the workspace root."},
				"start": {"type": "integer", "minimum": 1, "default": 1, "description": "The first line to read, counting from 1."},
				"end": {"type": "integer", "minimum": 1, ` +
			`"description": "The last line to read. Leave it out to read on to the end of the file."},
				"skip_bytes": {"type": "integer", "minimum": 0, "default": 0, ` +
			`"description": "Bytes of the first line to skip. Only for going on in a line that was cut: the notice gives the value."}
			},
			"required": ["path"],
			"additionalProperties": false
		}`),
	},
}

type readRequest struct {
	Path       string
	Start, End integer
	SkipBytes  integer `json:"skip_bytes"`
}

func (r readRequest) check() error {
	if r.End < r.Start {
		return invalid("end", "%d is before start, %d: it is a line's number, not a count of lines", r.End, r.Start)
	}
	return nil
}

func (r readRequest) plan() tool.Plan { return tool.Plan{Reads: []string{r.Path}} }

func (r readRequest) run(ctx context.Context, w workspace) (tool.Result, error) {
	page, err := r.read(ctx, w)
	if err != nil {
		return tool.Result{}, cannot("read", r.Path, err)
	}
	return tool.Text(page), nil
}

func (r readRequest) read(ctx context.Context, w workspace) (string, error) {
	p, err := w.resolve(r.Path)
	if err != nil {
		return "", err
	}
	if w.logins()(p.name) {
		return "", errLogins
	}
	f, info, err := openRegular(w.root, p.name)
	if err != nil {
		return "", err
	}
	defer f.Close()

	t := newText(ctx, f)
	switch head, err := t.ahead(binaryWindow); {
	case err != nil:
		return "", err
	case len(head) == 0:
		return "[the file is empty]\n", nil
	case isBinary(head):
		return fmt.Sprintf("[a binary file of %s: not shown]\n", plural.Count(int(info.Size()), "byte")), nil
	}
	if err := t.seek(r.Start, r.SkipBytes); err != nil {
		return "", err
	}
	window, err := t.ahead(pageSize)
	return r.page(window), err
}

// page numbers the lines of a window. Numbering makes each line longer, so
// the page is full before it comes to a line that the window's edge has cut.
func (r readRequest) page(window []byte) string {
	var page strings.Builder
	n := r.Start
	for line := range bytes.Lines(window) {
		if n > r.End {
			break
		}
		if bare, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = bytes.TrimSuffix(bare, []byte("\r"))
		}
		number := fmt.Sprintf("%d\t", n)
		room := pageSize - noticeRoom - page.Len() - len(number)
		switch {
		case len(line) <= room:
			fmt.Fprintf(&page, "%s%s\n", number, line)
		case n > r.Start:
			return fmt.Sprintf("%s[cut at 64 KiB: go on with %s]\n", &page, r.from(n))
		default:
			for !utf8.RuneStart(line[room]) {
				room--
			}
			return fmt.Sprintf("%s%s\n[line %d is cut at 64 KiB: go on with %s, skip_bytes=%d]\n",
				number, line[:room], n, r.from(n), r.SkipBytes+integer(room))
		}
		n++
	}
	return page.String()
}

// from names the part of the range that starts at a line.
func (r readRequest) from(line integer) string {
	if r.End == unbounded {
		return fmt.Sprintf("start=%d", line)
	}
	return fmt.Sprintf("start=%d, end=%d", line, r.End)
}
