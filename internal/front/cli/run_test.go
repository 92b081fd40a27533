package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// withModel returns a machine whose provider is a strict mock.
func withModel(t *testing.T, provider, archive string, replies ...modeltest.Reply) (machine, *modeltest.Server) {
	mock := modeltest.Start(modeltest.Replies(replies...))
	t.Cleanup(func() {
		if mock.Close(); len(mock.Refusals()) > 0 {
			t.Errorf("the provider refused: %q", mock.Refusals())
		}
	})
	url := mock.URL
	if provider != "anthropic" {
		url += "/v1"
	}
	return newMachine(t, archive, "BASIS_PROVIDER="+provider, "BASIS_BASE_URL="+url, "BASIS_API_KEY="+modeltest.Key), mock
}

func uses(name, arguments string) modeltest.Reply {
	return modeltest.Reply{Reasoning: "hm", Calls: []modeltest.Call{{Name: name, Arguments: arguments}}}
}

// run runs basisd, which must exit with that code.
func (m machine) run(code int, stdin string, args ...string) (stdout, stderr string) {
	m.T.Helper()
	var out, errOut bytes.Buffer
	cmd := m.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != code {
		m.T.Fatalf("basisd %q exited with %d, want %d:\n%s%s", args, cmd.ProcessState.ExitCode(), code, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func (m machine) session() agent.Conversation {
	m.T.Helper()
	var list struct{ Sessions []agent.Conversation }
	out, _ := m.run(0, "", "sessions", "--json")
	must(m.T, json.Unmarshal([]byte(out), &list))
	return list.Sessions[0]
}

const hangs = `{"argv": ["sh", "-c", "echo $$ >> hanging; exec sleep 600"], "timeout": 600}`

func TestARunIsKilledAndResumed(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai", "gemini", "openrouter"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			m, mock := withModel(t, provider, `
-- notes.txt --
helo
-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: no-env, when: '".env" in reads', reason: Not that.}]}
`, uses("read_file", `{"path": "notes.txt"}`), uses("read_file", `{"path": ".env"}`),
				uses("spawn", `{"task": "spell it"}`), modeltest.Reply{Text: "hello"},
				uses("edit_file", `{"path": "notes.txt", "old": "helo", "new": "hello"}`), modeltest.Reply{Text: "Mended it."},
				uses("execute", hangs), modeltest.Reply{Text: "Back again."})

			out, notes := m.run(0, "mend the typo\n", "run")
			if out != "Mended it.\n" || testkit.Read(m.Dir, "notes.txt") != "hello\n" {
				t.Errorf("it said %q, and left %q", out, testkit.Read(m.Dir, "notes.txt"))
			}
			id := m.session().ID
			testkit.Contains(t, notes, `ok      read_file {"path":"notes.txt"}`,
				`denied  read_file {"path":".env"}  [denied by hook "no-env": Not that.]`,
				"[1] task: spell it", "ok      edit_file", "4 calls", "session "+id)

			victim := m.Command("run", "--resume", id[:6], "now test it")
			must(t, victim.Start())
			pid := m.AwaitPID("hanging")
			_, busy := m.run(1, "", "run", "--resume", id, "me too")
			testkit.Contains(t, busy, "has a run going")
			must(t, victim.Process.Kill())
			_ = victim.Wait()
			testkit.Gone(t, pid)
			testkit.Contains(t, string(m.session().Status), "interrupted")

			out, _ = m.run(0, "", "run", "--resume", id)
			sent := mock.Requests()[7]
			if out != "Back again.\n" || len(sent.Messages) != 13 || testkit.Read(m.Dir, "hanging") != pid {
				t.Errorf("it said %q to %d messages, and the program's runs are %q",
					out, len(sent.Messages), testkit.Read(m.Dir, "hanging"))
			}
			testkit.Contains(t, sent.Last().Text, "interrupted")
			shown, _ := m.run(0, "", "sessions", "show", id)
			testkit.Contains(t, shown, "> mend the typo", "Mended it.", "interrupted execute", "Back again.")
			m.run(0, "", "sessions", "rm", id)
			m.run(2, "", "run", "--resume", id, "hello?")
		})
	}
}

func TestCtrlCStopsARunCleanly(t *testing.T) {
	t.Parallel()
	m, _ := withModel(t, "anthropic", "", uses("execute", hangs))
	var out bytes.Buffer
	run := m.Command("run", "--json", "go")
	run.Stdout = &out
	must(t, run.Start())
	pid := m.AwaitPID("hanging")
	must(t, run.Process.Signal(os.Interrupt))
	_ = run.Wait()
	testkit.Gone(t, pid)
	lines := slices.Collect(strings.Lines(out.String()))
	testkit.Contains(t, lines[0], `{"seq":1,"type":"run_started"`, `"schema":1`, `"provider":"anthropic"`)
	testkit.Contains(t, fmt.Sprint(run.ProcessState, lines[len(lines)-1]), "exit status 1", `"type":"run_finished"`, `"status":"cancelled"`)
}

func TestARunsOtherEndings(t *testing.T) {
	t.Parallel()
	m, mock := withModel(t, "ollama", "-- .basis/config.yaml --\n{schema: 1, provider: anthropic, model: theirs}",
		modeltest.Reply{Status: 429, RetryAfter: "0.01"}, modeltest.Reply{Text: "half of this is lost", Drop: true},
		modeltest.Reply{Text: "whole"},
		modeltest.Reply{Status: 401}, uses("list_files", ""), uses("list_files", ""))
	out, notes := m.run(0, "", "run", "--provider", "ollama", "--system-prompt", "Be brief.", "go")
	if sent := mock.Requests()[0]; !strings.HasSuffix(out, "\nwhole\n") || strings.Count(notes, "trying again") != 2 ||
		sent.System != "Be brief." || sent.Model == "theirs" {
		t.Errorf("it said %q and %q, to %+v", out, notes, sent)
	}
	_, notes = m.run(1, "", "run", "--provider", "ollama", "go")
	testkit.Contains(t, notes, "401", "BASIS_API_KEY", "--resume")
	_, notes = m.run(3, "", "run", "--provider", "ollama", "--tool-budget", "1", "go")
	testkit.Contains(t, notes, "skipped list_files", "stopped by tool_budget")

	m = newMachine(t, "")
	_, notes = m.run(1, "", "run", "go")
	testkit.Contains(t, notes, "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BASIS_BASE_URL")
	m.run(2, "", "run")
	m.run(2, "", "run", "--token-budget=-1", "go")
}

func TestWhatARunTakesAndHowItSaysToGoOn(t *testing.T) {
	t.Parallel()
	m, mock := withModel(t, "ollama", "-- .basis/templates/broken.md --\n---\nname: x\n",
		uses("execute", `{"argv": ["false"]}`), modeltest.Reply{Text: "hidden\x1b[8m", Cut: true}, modeltest.Reply{Text: "reviewed"})
	out, notes := m.run(3, "THE DIFF", "run", "--hide", "a,b", "--trust", "--append-system-prompt", "it's so", "review")
	testkit.Contains(t, notes, "[exit code 1]",
		`basisd run --append-system-prompt="it's so" --hide=a,b --trust --resume `+m.session().ID+" continue")
	if sent := mock.Requests()[0].Messages[0].Text; sent != "review\n\nTHE DIFF" || strings.Contains(out, "\x1b") {
		t.Errorf("it sent %q, and printed %q", sent, out)
	}
	m.run(0, "", "run", "code-reviewer", "go")
	if sent := mock.Requests()[2]; slices.Contains(sent.Tools, "write_file") || !strings.HasPrefix(sent.System, "You review code.") {
		t.Errorf("the reviewer got %q under:\n%s", sent.Tools, sent.System)
	}
	for _, args := range [][]string{{"nobody", "go"}, {"code-reviewer"}, {"/broken now"}, {"--resume=", "go"},
		{"--tool-budget=0", "go"}, {"--sandbox=bubblewrap", "go"}} {
		m.run(2, "", append([]string{"run"}, args...)...)
	}
}

func TestARepositoryCannotChooseWhichKeyAnEndpointGets(t *testing.T) {
	t.Parallel()
	mock := modeltest.Start(modeltest.Replies(modeltest.Reply{Text: "hello"}))
	defer mock.Close()
	m := newMachine(t, "-- .basis/config.yaml --\n{schema: 1, provider: anthropic}", "BASIS_BASE_URL="+mock.URL,
		"ANTHROPIC_API_KEY="+modeltest.Key)
	_, notes := m.run(1, "", "run", "go")
	testkit.Contains(t, notes, "set BASIS_API_KEY")
	m.run(0, "", "run", "--provider", "anthropic", "go")
}

func TestARunOnAPrivateCopy(t *testing.T) {
	t.Parallel()
	m, mock := withModel(t, "anthropic", "-- a.txt --\nold\n-- node_modules/junk --\n",
		uses("write_file", `{"path": "a.txt", "content": "new\n"}`), uses("write_file", `{"path": "build/b", "content": ""}`),
		modeltest.Reply{Text: "Done."}, uses("read_file", `{"path": "a.txt"}`), modeltest.Reply{Text: "Yes."})
	_, notes := m.run(0, "", "run", "test-writer", "change it", "--workspace", ".")
	id := m.session().ID
	testkit.Contains(t, notes, "copied 1 file", "leaving out node_modules", "basisd sessions diff "+id)
	events, _ := m.run(0, "", "run", "--resume", id, "--json", "is it?")
	testkit.Contains(t, events, `"workspace":"`+m.Dir+`","workspace_kind":"path"`, `"bundle":"test-writer"`)
	testkit.Contains(t, mock.Requests()[4].Last().Text+testkit.Read(m.Dir, "a.txt"), "new\nold")
	patch, _ := m.run(0, "", "sessions", "diff", id)
	log, _ := m.run(0, "", "log", "--tenant", "dev", "--json")
	testkit.Contains(t, patch+log, "b/build/b", "-old\n+new\n", `"tenant":"dev","session":"`+id)
	m.run(0, "", "sessions", "rm", id)
	m.run(2, "", "sessions", "diff", id)
}
