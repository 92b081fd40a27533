package trial

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/tool"
)

// Case is a call or a sequence of them, and what the policy must make of each. It starts with no marks and no counts.
type Case struct {
	Name   string
	Origin conf.Origin
	Calls  []Call
}

// Call is one of a case's.
type Call struct {
	Agent, Session, Tool string
	Input                json.RawMessage
	Result               *tool.Result // if it is given, the expectations are about that, and not the call
	Expect               hooks.Decision
	By                   string          // who must decide, if that matters
	ExpectInput          json.RawMessage // fields that the input must have after its rewrites
	ExpectOutput         *string         // what the caller must read
}

var callKeys = []string{"agent", "session", "tool", "input", "output", "is_error", "expect", "by", "expect_input", "expect_output"}

// CasesFile is the name of a file of cases, without its extension.
const CasesFile = "policy_test"

// ReadCases reads a file of cases.
func ReadCases(f *conf.File) (cases []Case, problems []host.Problem) {
	top := f.Root.Object("schema", "cases", "$schema")
	if top.Get("schema") != nil {
		f.Section("cases") // which checks the version
	}
	for _, n := range top.Get("cases").Items() {
		if n.Object(append([]string{"name", "calls"}, callKeys...)...) != nil {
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
	c := Case{Name: n.Get("name").Text(), Origin: n.Origin()}
	if c.Name == "" {
		n.Nearest("name").Errorf(`a case needs "name"`)
	}
	if n.Get("calls") == nil {
		c.Calls = []Call{readCall(n, "cli", "")}
		return c
	}
	for _, call := range n.Object("name", "calls", "agent").Get("calls").Items() {
		if call.Object(callKeys...) != nil {
			c.Calls = append(c.Calls, readCall(call, cmp.Or(n.Get("agent").Text(), "cli"), hooks.Allow))
		}
	}
	if len(c.Calls) == 0 {
		n.Get("calls").Errorf("list the calls, in their order")
	}
	return c
}

// readCall takes the values for an "agent" and an "expect" that are left out.
func readCall(n *conf.Node, agent string, expect hooks.Decision) Call {
	c := Call{
		Agent: cmp.Or(n.Get("agent").Text(), agent), Session: n.Get("session").Text(), Tool: n.Get("tool").Text(),
		Input: n.Get("input").JSON(), Expect: hooks.Decision(n.Get("expect").Text()), By: n.Get("by").Text(),
	}
	var faults conf.Faults
	c.ExpectInput = n.Get("expect_input").JSON()
	decisions, implied := []hooks.Decision{hooks.Allow, hooks.Deny, hooks.Ask, hooks.Modify, hooks.Grant}, hooks.Decision("")
	if output := n.Get("output"); output != nil || n.Get("is_error") != nil {
		c.Result = new(tool.Text(output.Text()))
		c.Result.IsError, decisions = n.Get("is_error").Bool(), []hooks.Decision{hooks.Allow, hooks.Deny, hooks.Replace}
	}
	switch output := n.Get("expect_output"); {
	case output != nil && c.Result == nil:
		faults.Add("", `give the tool's own "output" too`)
	case c.ExpectInput != nil && (c.Result != nil || !n.Get("expect_input").IsObject()):
		faults.Add("expect_input", `give an object, in a case that has no "output"`)
	case output != nil:
		c.ExpectOutput, implied = new(output.Text()), hooks.Replace
	case c.ExpectInput != nil:
		implied = hooks.Modify
	}
	c.Expect = cmp.Or(c.Expect, implied, expect)
	for _, key := range []string{"tool", "expect"} {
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
