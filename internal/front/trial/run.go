package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
)

// Run reports how the policy falls short of the case. A hook that breaks fails
// it whatever was expected: such a hook denies everything, and guards nothing.
func (c Case) Run(ctx context.Context, w *host.Workspace) error {
	var rehearsal host.Rehearsal
	for i, call := range c.Calls {
		err := call.run(ctx, w, &rehearsal, len(c.Calls) > 1)
		if err != nil && len(c.Calls) > 1 {
			return fmt.Errorf("call %d: %w", i+1, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// run takes the answer to any question for a yes, and a call with no result to have succeeded.
func (c Call) run(ctx context.Context, w *host.Workspace, rehearsal *host.Rehearsal, inSequence bool) error {
	var got tool.Result
	decide := func(ctx context.Context, r host.Request) (v hooks.Verdict, err error) {
		if r.Session, r.Rehearsal, rehearsal.Outcome = c.Session, rehearsal, host.OK; c.Result == nil {
			return w.Decide(ctx, r)
		}
		if rehearsal.Outcome = ""; inSequence {
			if v, err = w.Decide(ctx, r); err != nil || v.Decision == hooks.Deny {
				return v, cmp.Or(err, fmt.Errorf("it has no result, since it was not run: %s", Describe(v)))
			}
		}
		got, v, err = w.DecideOutput(ctx, r, *c.Result)
		return v, err
	}
	v, err := try(ctx, w, c.Agent, c.Tool, c.Input, decide)
	if err != nil {
		return err
	}
	for _, s := range v.Steps {
		switch changed := s.Input != nil && c.Expect == hooks.Modify || s.Decision == hooks.Replace && got.Text() != c.Result.Text(); {
		case s.Monitor:
		case s.Decision == hooks.Failed:
			return fmt.Errorf("hook %q failed: %s", s.Hook, s.Reason)
		case changed && v.Decision == hooks.Allow:
			v.Decision, v.By = s.Decision, s.Hook
		}
	}
	if v.GrantedBy != "" && v.Decision == hooks.Allow {
		v.Decision, v.By = hooks.Grant, v.GrantedBy
	}
	switch {
	case v.Decision != c.Expect:
		return fmt.Errorf("expected %s, got %s", c.Expect, Describe(v))
	case c.By != "" && c.By != v.By && !strings.HasSuffix(v.By, "/"+c.By): // a package's hook is NAME/HOOK
		return fmt.Errorf("expected %s by %q, got %s", c.Expect, c.By, Describe(v))
	case c.ExpectOutput != nil && *c.ExpectOutput != got.Text():
		return fmt.Errorf("expected the output %.200q, got %.200q", *c.ExpectOutput, got.Text())
	case !hasFields(v.Input, c.ExpectInput):
		return fmt.Errorf("expected an input with %.200s, got %.200s", c.ExpectInput, v.Shown)
	}
	return nil
}

func hasFields(input, fields json.RawMessage) bool {
	got, _ := tool.ParseInput(input)
	want, _ := tool.ParseInput(fields)
	for key, value := range want.Fields() {
		if !reflect.DeepEqual(value, got.Fields()[key]) {
			return false
		}
	}
	return true
}
