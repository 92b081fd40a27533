package console

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/server/tenancy"
)

// How much of a patch a page shows. The download has it all.
const (
	shownFiles = 5000
	shownBytes = 1 << 20
	shownLines = 5000
	fileShare  = 5 // one file gets at most a fifth of those bytes and lines, so that it cannot crowd out the others
)

// changesView is written a whole patch. It counts every file and line, and keeps what the page shows.
type changesView struct {
	Files   []*diffFile
	Changed int      // files, listed or not
	LeftOut []string // the patch's own comments
	Refusal *tenancy.Error

	line  []byte    // the start of the one being written
	file  *diffFile // that it belongs to
	shown extent
}

type extent struct{ lines, bytes int }

type diffFile struct {
	Name, Note     string
	Added, Removed int
	Lines          []diffLine
	Cut            bool

	inHunks  bool
	old, now int // the numbers of the next line
	shown    extent
}

type diffLine struct {
	Kind     string // "hunk", "same", "added", "removed" or "note"
	Old, New int
	Text     string
}

func loadChanges(v *visit) (any, error) {
	view := &changesView{}
	err := v.session.Diff(v.ctx, view)
	if view.Refusal, _ = errors.AsType[*tenancy.Error](err); err != nil && view.Refusal == nil {
		return nil, err
	}
	return view, nil
}

func (c *changesView) Write(b []byte) (int, error) {
	for part := range bytes.Lines(b) {
		c.line = append(c.line, part[:min(len(part), shownBytes-len(c.line))]...)
		if part[len(part)-1] == '\n' {
			c.take(string(c.line))
			c.line = c.line[:0]
		}
	}
	return len(b), nil
}

func (c *changesView) take(line string) {
	if names, opens := strings.CutPrefix(line, "diff --git "); opens {
		c.file = &diffFile{Name: nameIn(names)}
		if c.Changed++; c.Changed <= shownFiles {
			c.Files = append(c.Files, c.file)
		}
		return
	}
	f := c.file
	if f == nil {
		c.LeftOut = append(c.LeftOut, strings.TrimPrefix(strings.TrimSpace(line), "# "))
		return
	}
	if l, ok := f.read(line); ok && !f.Cut {
		if f.Cut = !f.shown.add(line, fileShare) || !c.shown.add(line, 1); !f.Cut {
			f.Lines = append(f.Lines, l)
		}
	}
}

// add counts a line, and reports whether it is within one of so many shares of the page.
func (e *extent) add(line string, shares int) bool {
	e.lines, e.bytes = e.lines+1, e.bytes+len(line)
	return e.lines <= shownLines/shares && e.bytes <= shownBytes/shares
}

// nameIn reads "a/NAME b/NAME". A name that holds a space is quoted, with its spaces as they are.
func nameIn(names string) string {
	name, _, _ := strings.Cut(names, " ")
	if quoted, err := strconv.QuotedPrefix(names); err == nil {
		name, _ = strconv.Unquote(quoted)
	}
	return strings.TrimPrefix(name, "a/")
}

var notes = map[string]string{"new file": "added", "deleted file": "deleted", "new mode": "mode changed", "GIT binary": "binary"}

// read takes the next line of the file's part of a patch, and reports whether it is one to show.
func (f *diffFile) read(line string) (diffLine, bool) {
	l := diffLine{Text: strings.TrimSuffix(line[1:], "\n")}
	switch {
	case strings.HasPrefix(line, "@@ "):
		old, now, _ := strings.Cut(line, " +")
		_, _ = fmt.Sscanf(old, "@@ -%d", &f.old)
		_, _ = fmt.Sscanf(now, "%d", &f.now)
		l.Kind, l.Text, f.inHunks = "hunk", strings.TrimSpace(line), true
	case !f.inHunks: // the header, or binary data
		for start, note := range notes {
			if strings.HasPrefix(line, start) {
				f.Note = strings.TrimPrefix(f.Note+", "+note, ", ")
			}
		}
	case line[0] == '+':
		l.Kind, l.New = "added", f.now
		f.now, f.Added = f.now+1, f.Added+1
	case line[0] == '-':
		l.Kind, l.Old = "removed", f.old
		f.old, f.Removed = f.old+1, f.Removed+1
	case line[0] == ' ':
		l.Kind, l.Old, l.New = "same", f.old, f.now
		f.old, f.now = f.old+1, f.now+1
	default:
		l.Kind = "note"
	}
	return l, f.inHunks
}

func downloadChanges(v *visit) error {
	v.w.Header().Set("Content-Type", "text/x-diff")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%.8s.patch"`, v.session.ID))
	return v.session.Diff(v.ctx, v.w)
}
