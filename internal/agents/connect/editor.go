package connect

import (
	"iter"
	"slices"
	"strings"
)

// part is something of ours in a file.
type part interface {
	add(text string) (string, error)
	remove(text string) (string, error)
}

// stays is a part that is put in even while the rest is taken out.
type stays struct{ part }

func (s stays) remove(text string) (string, error) { return s.add(text) }

// editor puts parts into one file, or takes them out.
type editor struct {
	path     string
	parts    []part
	removing bool
	private  bool
	extra    bool // the request can do without it
}

func (e editor) change() (Change, error) {
	c := Change{Path: e.path, private: e.private, extra: e.extra}
	var err error
	if c.before, c.existed, err = read(e.path); err != nil {
		return c, err
	}
	if e.removing {
		c.after, err = e.remove(c.before)
		c.fresh = true
		if original, ok := loadUndo(e.path).apply(c.after); ok && c.after != c.before {
			c.after = original
		} else {
			c.gone = strings.TrimPrefix(c.after, bom) == ""
		}
		return c, err
	}
	if c.after, err = e.add(c.before); err != nil {
		return c, err
	}
	if without, err := e.remove(c.before); err == nil && without == c.before { // the first time
		c.fresh = true
		if bare, err := e.remove(c.after); err == nil && c.existed && (bare != c.before || strings.TrimPrefix(bare, bom) == "") {
			c.undo = newUndo(bare, c.before)
		}
	}
	return c, nil
}

func (e editor) add(text string) (string, error) { return edit(text, slices.All(e.parts), part.add) }

func (e editor) remove(text string) (string, error) {
	return edit(text, slices.Backward(e.parts), part.remove)
}

func edit(text string, parts iter.Seq2[int, part], apply func(part, string) (string, error)) (_ string, err error) {
	body := strings.TrimPrefix(text, bom)
	mark := text[:len(text)-len(body)]
	for _, p := range parts {
		if body, err = apply(p, body); err != nil {
			return "", err
		}
	}
	return mark + body, nil
}
