package loop_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/bundle"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

const bundles = `
-- AGENTS.md --
House rules.
-- .basis/bundles/linter/agent.yaml --
name: linter
description: Lints.
runtime: {tools: [read_file, spawn], max_steps: 2}
-- .basis/bundles/linter/prompt.md --
You lint.
-- .basis/bundles/linter/tools.yaml --
{schema: 1, tools: {lint: {description: d, command: [./tools/lint]}}}
-- .basis/bundles/linter/tools/lint --
#!/bin/sh
echo "linted $PWD in $BASIS_WORKDIR"
-- ../config/bundles/linter/agent.yaml --
description: Shadowed.
-- ../config/bundles/linter/prompt.md --
Shadowed.
`

func TestAParentDelegatesToABundle(t *testing.T) {
	r := newRig(t, bundles, hosttest.Replying(
		calls("lint", `spawn {"task": "t", "bundle": "lintre"}`), calls(`spawn {"task": "t", "role": "r"}`),
		calls(`spawn {"task": "t", "bundle": "linter"}`), calls("lint", "list_files"), calls("lint"), "done"))
	r.Builder = r.Builder.WithRoles(false)
	r.send("go", agent.OK)
	testkit.Contains(t, fmt.Sprint(r.Requests()[0].Tools), "- code-reviewer: ", "- linter: Lints.", "A role cannot be given")
	child := r.Requests()[4]
	equal(t, offered(child), "lint read_file read_result spawn")
	equal(t, results(child), []string{fmt.Sprintf("linted %s in %[1]s\n", r.Dir), `unknown tool "list_files"`})
	testkit.Contains(t, child.System, "You lint.", "House rules.")
	testkit.Contains(t, strings.Join(results(r.last()), "\n"), `unknown tool "lint"`, `did you mean "linter"`,
		"roles cannot be invented", "stopped by its max_steps")
}

func TestAWorkspaceOpenedAsABundle(t *testing.T) {
	r := newRig(t, bundles, hosttest.Replying(calls(`spawn {"task": "t", "bundle": "test-writer"}`), "helped", calls("lint")))
	r.Builder = r.Builder.WithBundle("linter")
	equal(t, r.send("go", agent.Stopped).StoppedBy, agent.MaxSteps)
	equal(t, offered(r.Requests()[1]), "read_file read_result") // no more than both bundles allow
	equal(t, strings.Contains(r.Requests()[1].System, "You lint."), false)
	r.Want(host.OK, "lint", "", "linted")
	r.Want(host.Unknown, "execute", `{"argv": ["true"]}`)

	_, err := r.Builder.WithBundle("nobody").Open(t.Context())
	_, unknown := errors.AsType[*host.UnknownBundleError](err)
	equal(t, unknown, true)
}

func TestABundlesToolsNeedConsentAndObeyThePosture(t *testing.T) {
	b := hosttest.New(t, bundles)
	report, err := b.Builder.Inspect()
	must(t, err)
	equal(t, []any{len(report.Entries), report.Warnings, len(report.Bundles)}, []any{1, []host.Problem(nil), 4})
	misspelt, _ := hosttest.New(t, strings.Replace(bundles, "read_file", "raed_file", 1)).Builder.Inspect()
	testkit.Contains(t, fmt.Sprint(misspelt.Warnings), `agent.yaml:3: no tool is called "raed_file": did you mean "read_file"?`)
	b.Builder = b.Builder.WithBundle("linter").WithGate(func(host.Entry) error { return errors.New("no consent") })
	b.Open().Want(host.Failed, "lint", "", "no consent")
	b.Builder = b.Builder.WithReadOnly()
	b.Open().Want(host.Unknown, "lint", "")
}

func TestBrokenBundles(t *testing.T) {
	for _, b := range bundle.BuiltIn() {
		if b.File.Problems != nil || b.Prompt == "" || b.Steps == 0 {
			t.Errorf("%+v", b)
		}
	}
	_, err := hosttest.New(t, `
-- .basis/bundles/a/agent.yaml --
name: b
description: d
budget: {tokens: lots}
runtime: {tool: []}
-- .basis/bundles/a/tools.yaml --
{schema: 1, tools: {read_file: {description: d, command: [x]}}}
-- .basis/bundles/c/prompt.md --
Hello.
`).Builder.Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), "agent.yaml:1: ", "folder's name", "agent.yaml:3: ", "whole number", `did you mean "tools"`,
		"a/prompt.md: a bundle needs this file", "tools.yaml:1: ", "built-in", "bundles/c: a bundle needs an agent.yaml")
}

func TestABundlesToolNeverStandsInForAnother(t *testing.T) {
	r := newRig(t, bundles, hosttest.Replying(calls(`spawn {"task": "t", "bundle": "linter"}`), calls("lint"), "helped", "done"))
	r.with("lint", func(context.Context) string { return "the host's" }).send("go", agent.OK)
	equal(t, results(r.Requests()[2]), []string{"the host's"})
	r.Builder = r.Builder.WithBundle("linter")
	must(t, r.Close())
	r.Open().Want(host.OK, "lint", "", "the host's")
}

func TestAResumeKeepsTheBundle(t *testing.T) {
	r := newRig(t, bundles, hosttest.Replying("one", "two"))
	r.Builder = r.Builder.WithBundle("linter")
	r.send("go", agent.OK)
	r.Builder = r.Builder.WithBundle("")
	var err error
	r.session, err = r.Open().Resume(t.Context(), r.session.ID(), host.RunOptions{})
	must(t, err)
	r.send("more", agent.OK)
	equal(t, []string{offered(r.last()), r.last().System}, []string{offered(r.Requests()[0]), r.Requests()[0].System})
}
