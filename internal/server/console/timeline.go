package console

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
)

// timeline is one call, step by step.
type timeline struct {
	audit.Call
	Before, After []step // the tool
	Defaults      []diffLine
	Uncompared    bool // its input changed, and the log has only the start of some version
	Ran           bool
	ToolMS        float64
}

type step struct {
	audit.Step
	Rewrite    []diffLine
	Uncompared bool
}

func timelineOf(c audit.Call) *timeline {
	t := &timeline{Call: c, ToolMS: c.DurationMS, Ran: c.Decision == string(hooks.Allow) && c.Outcome != string(host.Delegated)}
	input := c.Input
	for _, s := range c.Steps {
		t.ToolMS = max(t.ToolMS-s.DurationMS, 0)
		next := step{Step: s}
		if len(s.Input) > 0 {
			if next.Uncompared = clipped(input) || clipped(s.Input); next.Uncompared {
				t.Uncompared = true
			} else {
				next.Rewrite = compare(input, s.Input)
			}
			input = s.Input
		}
		if s.Event == string(hooks.PostToolUse) && c.Decision != string(hooks.Deny) {
			t.After = append(t.After, next)
		} else {
			t.Before = append(t.Before, next)
		}
	}
	switch {
	case len(c.FinalInput) == 0:
	case clipped(input) || clipped(c.FinalInput):
		t.Uncompared = true
	default:
		t.Defaults = compare(input, c.FinalInput)
	}
	return t
}

// clipped reports whether the log kept only an input's start, which it does as a string.
func clipped(input json.RawMessage) bool { return bytes.HasPrefix(input, []byte(`"`)) }

// compare shows how an input changed. The order of its members is no change.
func compare(before, after json.RawMessage) []diffLine {
	spread := func(raw json.RawMessage) string {
		var lines []string
		for _, m := range members(raw) {
			value := bytes.NewBufferString(exact(m.Name) + ": ")
			_ = json.Compact(value, m.Value)
			lines = append(lines, spell(value.String())+"\n")
		}
		slices.Sort(lines)
		return strings.Join(lines, "")
	}
	var f diffFile
	for line := range strings.Lines(udiff.Unified("before", "after", spread(before), spread(after))) {
		if l, ok := f.read(line); ok {
			f.Lines = append(f.Lines, l)
		}
	}
	return slices.DeleteFunc(f.Lines, func(l diffLine) bool { return l.Kind == "hunk" })
}
