package console

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/server/tenancy"
)

// How much of a patch a page shows. The download has it all.
const (
	shownBytes = 1 << 20
	shownLines = 5000
)

type changesView struct {
	Files   []*diffFile
	Cut     bool
	Refusal *tenancy.Error
}

type diffFile struct {
	Name, Note     string
	Added, Removed int
	Lines          []diffLine

	old, now int // the numbers of the next line
}

type diffLine struct {
	Kind     string // "hunk", "same", "added", "removed" or "note"
	Old, New int
	Text     string
}

// head keeps the start of what is written to it, and then stops the writer.
type head struct{ text []byte }

var errEnough = errors.New("enough to show")

func (h *head) Write(b []byte) (int, error) {
	n := min(len(b), shownBytes-len(h.text))
	if h.text = append(h.text, b[:n]...); n < len(b) {
		return n, errEnough
	}
	return n, nil
}

func loadChanges(v *visit) (any, error) {
	var patch head
	err := v.session.Diff(v.ctx, &patch)
	view := changesView{Cut: errors.Is(err, errEnough)}
	if view.Refusal, _ = errors.AsType[*tenancy.Error](err); err != nil && view.Refusal == nil && !view.Cut {
		return nil, err
	}
	shown := 0
	for line := range strings.Lines(string(patch.text)) {
		if shown++; shown > shownLines {
			view.Cut = true
			break
		}
		if names, opens := strings.CutPrefix(line, "diff --git "); opens {
			view.Files = append(view.Files, &diffFile{Name: nameIn(names)})
		} else if len(view.Files) > 0 {
			view.Files[len(view.Files)-1].add(line)
		}
	}
	return view, nil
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

// add takes the next line of the file's part of a patch.
func (f *diffFile) add(line string) {
	l := diffLine{Text: strings.TrimSuffix(line[1:], "\n")}
	switch {
	case strings.HasPrefix(line, "@@ "):
		old, now, _ := strings.Cut(line, " +")
		_, _ = fmt.Sscanf(old, "@@ -%d", &f.old)
		_, _ = fmt.Sscanf(now, "%d", &f.now)
		l.Kind, l.Text = "hunk", strings.TrimSpace(line)
	case len(f.Lines) == 0: // the header, or binary data
		for start, note := range notes {
			if strings.HasPrefix(line, start) {
				f.Note = strings.TrimPrefix(f.Note+", "+note, ", ")
			}
		}
		return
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
	f.Lines = append(f.Lines, l)
}

func downloadChanges(v *visit) error {
	v.w.Header().Set("Content-Type", "text/x-diff")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%.8s.patch"`, v.session.ID))
	return v.session.Diff(v.ctx, v.w)
}
