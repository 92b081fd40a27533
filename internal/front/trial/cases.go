package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
)

// Case is a call, and what the policy must make of it.
type Case struct {
	Name, Agent, Tool string
	Input             json.RawMessage
	Expect            hooks.Decision
	By                string // who must decide, if that matters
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
		if n.Object("name", "agent", "tool", "input", "expect", "by") != nil {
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
	for _, key := range []string{"name", "tool", "expect"} {
		if n.Get(key).Text() == "" {
			faults.Add(key, "a case needs %q", key)
		}
	}
	conf.OneOf(&faults, "expect", c.Expect, hooks.Allow, hooks.Deny, hooks.Ask)
	if c.By != "" && c.Expect == hooks.Allow {
		faults.Add("by", "nobody decides a call that is allowed: remove this")
	}
	faults.Report(n)
	return c
}

// Run reports how the policy falls short of the case. A hook that breaks fails
// it whatever was expected: such a hook denies everything, and guards nothing.
func (c Case) Run(ctx context.Context, w *host.Workspace) error {
	v, err := Try(ctx, w, c.Agent, c.Tool, c.Input)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(v.Steps, func(s hooks.Step) bool { return s.Decision == hooks.Failed }); i >= 0 {
		return fmt.Errorf("hook %q failed: %s", v.Steps[i].Hook, v.Steps[i].Reason)
	}
	switch {
	case v.Decision != c.Expect:
		return fmt.Errorf("expected %s, got %s", c.Expect, Describe(v))
	case c.By != "" && c.By != v.By && !strings.HasSuffix(v.By, "/"+c.By): // a package's hook is NAME/HOOK
		return fmt.Errorf("expected %s by %q, got %s", c.Expect, c.By, Describe(v))
	}
	return nil
}
