package pins

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Change is how something that a server has compares with its pin.
type Change string

// A new or a changed thing is withheld.
const (
	Same    Change = ""
	New     Change = "new"
	Changed Change = "changed"
	Gone    Change = "gone"
)

func compare(pinned, listed bool, was, now any) Change {
	switch {
	case !pinned && listed:
		return New
	case pinned && !listed:
		return Gone
	case !reflect.DeepEqual(was, now):
		return Changed
	}
	return Same
}

// OfTool compares a tool's definition with the pin. A nil one is a tool that the server does not offer.
func (p *Pin) OfTool(name string, now Definition) Change {
	return compare(p.Tools[name] != nil, now != nil, p.Tools[name], now)
}

// OfInstructions compares a server's instructions with the pin.
func (p *Pin) OfInstructions(now string) Change {
	return compare(p.Instructions != "", now != "", p.Instructions, now)
}

// Difference is one way in which two pins differ. Its texts are safe to show.
type Difference struct {
	Change
	What  string // `tool "x"`, or "instructions"
	Lines string // as in a unified diff; empty for what is gone
}

// Differences says what pinning now in place of was would change. was may be nil.
func Differences(was, now *Pin) (all []Difference) {
	was = cmp.Or(was, &Pin{})
	add := func(change Change, what string, before, after any) {
		d, show := Difference{Change: change, What: what}, func(value any) string { return layout{folded: true}.text(value, "") + "\n" }
		switch change {
		case Same:
			return
		case New:
			d.Lines = unified("", show(after))
		case Changed:
			d.Lines = unified(show(before), show(after))
		}
		all = append(all, d)
	}
	add(was.OfInstructions(now.Instructions), "instructions", was.Instructions, now.Instructions)
	either := map[string]Definition{}
	maps.Copy(either, was.Tools)
	maps.Copy(either, now.Tools)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		add(was.OfTool(name, now.Tools[name]), "tool "+Quote(name), map[string]any(was.Tools[name]), map[string]any(now.Tools[name]))
	}
	return all
}

// unified is a diff without the names of files and the numbers of lines, since there is no file to look them up in.
func unified(before, after string) string {
	var b strings.Builder
	for _, line := range slices.Collect(strings.Lines(udiff.Unified("", "", before, after)))[3:] {
		if strings.HasPrefix(line, "@@") {
			line = " ...\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
