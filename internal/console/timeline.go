package console

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/audit"
)

// timeline is one call, step by step.
type timeline struct {
	audit.Call
	Before, After []step // the tool
	Defaults      []diffLine
	Ran           bool
	ToolMS        float64
}

type step struct {
	audit.Step
	Rewrite []diffLine
}

func timelineOf(c audit.Call) *timeline {
	t := &timeline{Call: c, ToolMS: c.DurationMS, Ran: c.Decision == string(hooks.Allow) && c.Outcome != string(host.Delegated)}
	input := c.Input
	for _, s := range c.Steps {
		t.ToolMS = max(t.ToolMS-s.DurationMS, 0)
		next := step{Step: s}
		if len(s.Input) > 0 {
			next.Rewrite, input = compare(input, s.Input), s.Input
		}
		if s.Event == string(hooks.PostToolUse) && c.Decision != string(hooks.Deny) {
			t.After = append(t.After, next)
		} else {
			t.Before = append(t.Before, next)
		}
	}
	if len(c.FinalInput) > 0 {
		t.Defaults = compare(input, c.FinalInput)
	}
	return t
}

// compare shows how an input changed. The order of its members is no change.
func compare(before, after json.RawMessage) []diffLine {
	spread := func(raw json.RawMessage) string {
		var lines []string
		for _, m := range members(raw) {
			value := bytes.NewBufferString(m.Name + ": ")
			_ = json.Compact(value, m.Value)
			lines = append(lines, value.String()+"\n")
		}
		slices.Sort(lines)
		return strings.Join(lines, "")
	}
	var f diffFile
	for line := range strings.Lines(udiff.Unified("before", "after", spread(before), spread(after))) {
		f.add(line)
	}
	return slices.DeleteFunc(f.Lines, func(l diffLine) bool { return l.Kind == "hunk" })
}
