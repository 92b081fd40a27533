package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/tool"
)

// Case is a call, and what the policy must make of it.
type Case struct {
	Name, Agent, Tool string
	Input             json.RawMessage
	Result            *tool.Result // if it is given, the case is about that, and not the call
	Expect            hooks.Decision
	By                string          // who must decide, if that matters
	ExpectInput       json.RawMessage // fields that the input must have after its rewrites
	ExpectOutput      *string         // what the caller must read
	Origin            conf.Origin
}

// CasesFile is the name of a file of cases, without its extension.
const CasesFile = "policy_test"

// ReadCases reads a file of cases.
func ReadCases(f *conf.File) (cases []Case, problems []host.Problem) {
	top := f.Root.Object("schema", "cases", "$schema")
	if top.Get("schema") != nil {
		f.Section("cases") // which checks the version
	}
	for _, n := range top.Get("cases").Items() {
		if n.Object("name", "agent", "tool", "input", "output", "is_error", "expect", "by", "expect_input", "expect_output") != nil {
			cases = append(cases, readCase(n))
		}
	}
	slices.SortStableFunc(f.Problems, func(a, b conf.Problem) int { return a.Line - b.Line })
	for _, p := range slices.Compact(f.Problems) {
		problems = append(problems, host.Problem{File: p.File, Line: p.Line, Message: p.Message})
	}
	return cases, problems
}

func readCase(n *conf.Node) Case {
	c := Case{
		Name: n.Get("name").Text(), Agent: cmp.Or(n.Get("agent").Text(), "cli"), Tool: n.Get("tool").Text(), Input: n.Get("input").JSON(),
		Expect: hooks.Decision(n.Get("expect").Text()), By: n.Get("by").Text(), Origin: n.Origin(),
	}
	var faults conf.Faults
	c.ExpectInput = n.Get("expect_input").JSON()
	decisions, implied := []hooks.Decision{hooks.Allow, hooks.Deny, hooks.Ask, hooks.Modify}, hooks.Decision("")
	if output := n.Get("output"); output != nil {
		c.Result = new(tool.Text(output.Text()))
		c.Result.IsError, decisions = n.Get("is_error").Bool(), []hooks.Decision{hooks.Allow, hooks.Deny, hooks.Replace}
	}
	switch output := n.Get("expect_output"); {
	case (output != nil || n.Get("is_error") != nil) && c.Result == nil:
		faults.Add("", `give the tool's own "output" too`)
	case c.ExpectInput != nil && (c.Result != nil || !n.Get("expect_input").IsObject()):
		faults.Add("expect_input", `give an object, in a case that has no "output"`)
	case output != nil:
		c.ExpectOutput, implied = new(output.Text()), hooks.Replace
	case c.ExpectInput != nil:
		implied = hooks.Modify
	}
	c.Expect = cmp.Or(c.Expect, implied)
	for _, key := range []string{"name", "tool", "expect"} {
		if n.Get(key).Text() == "" && (key != "expect" || c.Expect == "") {
			faults.Add(key, "a case needs %q", key)
		}
	}
	conf.OneOf(&faults, "expect", c.Expect, decisions...)
	if c.By != "" && c.Expect == hooks.Allow {
		faults.Add("by", "nobody decides a call that is allowed: remove this")
	}
	faults.Report(n)
	return c
}

// Run reports how the policy falls short of the case. A hook that breaks fails
// it whatever was expected: such a hook denies everything, and guards nothing.
func (c Case) Run(ctx context.Context, w *host.Workspace) error {
	var got tool.Result
	decide := w.Decide
	if c.Result != nil {
		decide = func(ctx context.Context, r host.Request) (v hooks.Verdict, err error) {
			got, v, err = w.DecideOutput(ctx, r, *c.Result)
			return v, err
		}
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
