package console

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
)

// timeline is one call, step by step.
type timeline struct {
	audit.Call
	Before, After []step     // the tool
	Filled        comparison // the defaults
	Uncompared    bool       // its input changed, and the log has only the start of some version
	Effects       hooks.Action
	Waiting       bool // for an answer
	Started       bool // basisd started the tool
	ToolMS        float64
}

type step struct {
	audit.Step
	Rewrite    comparison
	Uncompared bool
}

func timelineOf(c audit.Call) *timeline {
	t := &timeline{Call: c, ToolMS: c.DurationMS}
	t.Waiting = c.Decision == string(hooks.Ask) && c.Outcome == audit.Running
	t.Started = c.Decision == string(hooks.Allow) && c.Outcome != string(host.Delegated) && !c.NotStarted
	_ = json.Unmarshal(c.Action, &t.Effects) // a record need not have one

	// A hook is compared with what it was given, which had the defaults in it.
	input, rewritten := c.Input, false
	given := withDefaults(c.Input, c.Defaults)
	t.Filled = compare(decode(c.Input), given)
	for _, s := range c.Steps {
		t.ToolMS = max(t.ToolMS-s.DurationMS, 0)
		next := step{Step: s}
		if len(s.Input) > 0 {
			written := decode(s.Input)
			if next.Uncompared = clipped(input) || clipped(s.Input); next.Uncompared {
				t.Uncompared = true
			} else {
				next.Rewrite = compare(given, written)
			}
			if !s.Monitor {
				input, given, rewritten = s.Input, written, true
			}
		}
		if (s.Event == string(hooks.PostToolUse) || s.Event == audit.Delivery) && c.Decision != string(hooks.Deny) {
			t.After = append(t.After, next)
		} else {
			t.Before = append(t.Before, next)
		}
	}
	switch {
	case len(c.FinalInput) == 0:
	case clipped(input) || clipped(c.FinalInput):
		t.Uncompared = true
	case !rewritten:
		t.Filled = compare(decode(c.Input), decode(c.FinalInput))
	}
	return t
}

func withDefaults(input, defaults json.RawMessage) any {
	value := decode(input)
	if object, ok := value.(map[string]any); ok {
		added, _ := decode(defaults).(map[string]any)
		maps.Copy(object, added)
	}
	return value
}

// clipped reports whether the log kept only an input's start, which it does as a string.
func clipped(input json.RawMessage) bool { return bytes.HasPrefix(input, []byte(`"`)) }
