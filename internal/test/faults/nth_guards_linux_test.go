package faults

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

// nthGuarded has a guard in each scope, each against one word, and a tool that leaves a mark.
const nthGuarded = `
-- home/etc/hooks.json --
{"schema": 1, "hooks": [{"name": "system", "when": "input.word == 'system'", "reason": "no"}]}
-- home/.config/basis/hooks.yaml --
{schema: 1, hooks: [{name: global, when: "input.word == 'global'", reason: no way}]}
-- repo/.basis/hooks.yml --
{schema: 1, hooks: [{name: workspace, when: "input.word == 'workspace'", reason: no way}]}
-- repo/.basis/tools.json --
{"schema": 1, "tools": {"mark": {"description": "Marks.", "input_schema": {"type": "object"}, "command": ["tee", "-a", "marks"]}}}
-- repo/src/main.c --
`

var nthScopes = []string{"system", "global", "workspace"}

// neverRuns is the case of a call that must not run, and that fails with these words once the disk is sound.
func (w *nthWorld) neverRuns(name, word, refusal string) nthCase {
	act := w.command("call", "mark", markInput(word))
	return nthCase{name: name, faults: nthFail, quick: 15, act: act, check: func(t *testing.T, _ string, err error) {
		if marks := testkit.Read(w.repo, "marks"); err == nil || marks != "" {
			t.Fatalf("the call got past its guard, and marked %q", marks)
		}
		_, err = act(t)
		testkit.Contains(t, fmt.Sprint(err), refusal)
	}}
}

func TestAFailedReadDropsNoGuard(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.ok(t, "trust", "--yes")
		w.ok(t, "call", "mark", markInput("harmless"))
		testkit.Contains(t, testkit.Read("marks"), "harmless")
		must(t, errors.Join(os.Remove("marks"), os.Chdir("src")))
		for _, scope := range nthScopes {
			w.sweep(t, w.neverRuns("a "+scope+" hook", scope, `"`+scope+`"`))
		}

		// An agent's own tool needs no tools file, so nothing else stops it if the workspace is mistaken.
		const request = `{"hook_event_name": "PreToolUse", "tool_name": "Say", "tool_input": {"word": "workspace"}}`
		asked := nthCase{
			name: "an agent's hook", faults: nthFail, quick: 100,
			act: func(t *testing.T) (string, error) { return w.basisd(t, request, "hook", "claude") },
			check: func(t *testing.T, answer string, err error) {
				if exit, _ := errors.AsType[nthExit](err); exit.code != 2 && !strings.Contains(answer, `"deny"`) {
					t.Errorf("the agent may go on, since it is told %q", answer)
				}
			},
		}
		w.sweep(t, asked)
		testkit.Write(t, w.top, "-- .git/HEAD --\n")
		asked.name += " below a git root"
		w.sweep(t, asked)
	})
}

const nthScripted = `
-- repo/.basis/hooks.yml --
{schema: 1, hooks: [{name: script, command: [cat, answer.json]}]}
-- repo/answer.json --
{"decision": "allow"}
`

func TestAFailedReadGivesNoConsent(t *testing.T) {
	inNthWorld(t, nthGuarded+nthScripted[1:], func(w *nthWorld) {
		w.sweep(t, w.neverRuns("never trusted", "harmless", "not trusted yet"))
		w.ok(t, "trust", "--yes")
		w.ok(t, "call", "mark", markInput("harmless"))
		must(t, os.Remove("marks"))
		testkit.Write(t, w.repo, "-- answer.json --\n"+`{"decision":   "allow"}`)
		w.sweep(t, w.neverRuns("changed since", "harmless", "changed since it was trusted"))
	})
}

func TestConsentIsGivenAndRevokedWholeOrNotAtAll(t *testing.T) {
	const worktree = `
-- main/.git/worktrees/repo/gitdir --
../../../../repo/.git
-- repo/.git --
gitdir: ../main/.git/worktrees/repo
`
	inNthWorld(t, nthGuarded+nthScripted[1:]+worktree[1:], func(w *nthWorld) {
		call := w.command("call", "mark", markInput("harmless"))
		w.sweep(t, nthCase{name: "trust", faults: nthEvery, quick: 15, act: w.command("trust", "--yes"),
			check: func(t *testing.T, _ string, err error) {
				if err != nil {
					w.ok(t, "trust", "--yes")
				}
				_, err = call(t)
				must(t, err)
			}})
		w.ok(t, "trust", "--yes")
		w.sweep(t, nthCase{name: "revoke", faults: nthFail, quick: 100, act: w.command("trust", "--revoke"),
			check: func(t *testing.T, _ string, err error) {
				if err != nil {
					w.ok(t, "trust", "--revoke")
				}
				_, err = call(t)
				testkit.Contains(t, fmt.Sprint(err), "not trusted yet")
			}})
	})
}

func TestAFailedReloadKeepsTheOldGuards(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		var open *host.Workspace
		denies := func(t *testing.T, word string) bool {
			verdict, err := open.Decide(t.Context(), host.Request{Tool: "mark", Input: []byte(markInput(word))})
			must(t, err)
			return verdict.Decision == "deny" && !verdict.Failed
		}
		w.sweep(t, nthCase{
			name: "reload", faults: nthFail, quick: 40,
			before: func(t *testing.T) {
				var err error
				open, err = host.Open(t.Context(), w.repo)
				must(t, err)
				t.Cleanup(func() { must(t, open.Close()) })
				testkit.Write(t, w.top, strings.NewReplacer("== '", "in ['new', '", `'"`, `']"`).Replace(nthGuarded))
				if denies(t, "new") {
					t.Fatal("the new guard is in force too soon")
				}
			},
			act: func(t *testing.T) (string, error) { return "", open.Reload(t.Context()) },
			check: func(t *testing.T, _ string, err error) {
				for _, scope := range nthScopes {
					if !denies(t, scope) {
						t.Errorf("the %s guard is gone", scope)
					}
				}
				if err != nil {
					must(t, open.Reload(t.Context()))
				}
				if !denies(t, "new") || denies(t, "harmless") {
					t.Error("the new guards are not in force")
				}
			},
		})
	})
}
