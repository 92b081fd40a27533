package chain_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

// claudeHook opens a workspace with one Claude Code hook, which adds each request to the file "seen".
func claudeHook(t *testing.T, event hooks.Event, body string) *hosttest.Bed {
	t.Parallel()
	entry := fmt.Sprintf("name: old, format: claude, event: %s, timeout_ms: 60000, command: [./hook]", event)
	return hosttest.Open(t, recorder+"-- a.txt --\nalpha\n-- b.txt --\nbeta\n"+hooksFile(entry)+
		script("hook", `cat >> "$CLAUDE_PROJECT_DIR/seen"`+"\n"+body))
}

func prints(text string) string { return "cat <<'END'\n" + text + "\nEND" }

func specific(members string) string { return prints(`{"hookSpecificOutput":{` + members + `}}`) }

func foreignCall(b *hosttest.Bed, agent, name, input string) host.Request {
	t := agents.Find(agent).Describe(agents.Use{Tool: name, Input: json.RawMessage(input), Dir: b.Dir})
	return host.Request{Agent: agent, Tool: name, Input: json.RawMessage(input), Foreign: &host.Foreign{Like: t.Like, Plan: t.Plan}}
}

func TestAClaudeHookDecides(t *testing.T) {
	const refused, broke = `denied by hook "old": `, `hook "old" failed`
	for _, c := range []struct{ name, script, want string }{
		{"silence", "true", ""},
		{"plain text", "echo checked", ""},
		{"an empty object", prints(`{}`), ""},
		{"allow", specific(`"permissionDecision":"allow"`), ""},
		{"approve", prints("\uFEFF" + `{"decision":"approve"}`), ""},
		{"exit 2", prints(`{"decision":"approve"}`) + "\necho not here >&2; exit 2", refused + "not here"},
		{"deny", specific(`"permissionDecision":"deny","permissionDecisionReason":"no"`), refused + "no"},
		{"deny and exit 1", prints(`{"decision":"block","reason":"no"}`) + "\nexit 1", refused + "no"},
		{"stop", prints(`{"continue":false,"stopReason":"halt","decision":"approve"}`), refused + "halt"},
		{"ask", specific(`"permissionDecision":"ask","permissionDecisionReason":"sure?"`), refused + "sure? (it needs approval"},
		{"defer", specific(`"permissionDecision":"defer","permissionDecisionReason":"later"`), refused + "later (it needs approval"},
		{"exit 1", "echo oops >&2; exit 1", broke + ": exited with code 1: "},
		{"a signal", prints(`{"decision":"approve"}`) + "\nkill -9 $$", broke},
		{"a greeting first", "echo Welcome\n" + prints(`{"decision":"block"}`), broke},
		{"broken JSON", prints(`{"reason`), broke},
		{"two decisions", prints(`{"decision":"block","decision":"approve"}`), broke},
		{"an invented decision", specific(`"permissionDecision":"maybe"`), broke},
		{"a misplaced decision", prints(`{"permissionDecision":"deny"}`), broke},
		{"an output", specific(`"updatedToolOutput":"x"`), broke},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := claudeHook(t, hooks.PreToolUse, c.script)
			if c.want == "" {
				b.Want(host.OK, "t", "", "s3cret")
			} else if b.Want(host.Denied, "t", "", c.want); b.File("ran") != "" {
				t.Error("the tool ran")
			}
		})
	}
}

func TestAClaudeHookSeesClaudeCodesTools(t *testing.T) {
	b := claudeHook(t, hooks.PreToolUse, "exit 2")
	for _, c := range []struct{ agent, tool, input, name, shown string }{
		{"", "execute", `{"argv":["echo","it's","a && b","--x=1"]}`, "Bash", `{"command":"echo 'it'\\''s' 'a && b' --x=1"}`},
		{"", "read_file", `{"path":"a.txt"}`, "Read", `{"file_path":"ROOT/a.txt"}`},
		{"", "write_file", `{"path":"c","content":"x"}`, "Write", `{"content":"x","file_path":"ROOT/c"}`},
		{"", "edit_file", `{"path":"c","old":"x","new":"y","replace_all":true}`, "Edit",
			`{"file_path":"ROOT/c","new_string":"y","old_string":"x","replace_all":true}`},
		{"", "search", `{"pattern":"x","ignore_case":true}`, "Grep", `{"-i":true,"path":"ROOT","pattern":"x"}`},
		{"", "list_files", `{}`, "Glob", `{"path":"ROOT","pattern":"*"}`},
		{"", "t", `{"n":9007199254740993}`, "t", `{"n":9007199254740993}`},
		{"claude", "Bash", `{"timeout":5,"command":"ls"}`, "Bash", `{"timeout":5,"command":"ls"}`},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"src"}`, "Bash", `{"command":"ls"}`},
		{"gemini", "mcp_github_merge", `{"pr":1}`, "mcp__github__merge", `{"pr":1}`},
		{"cursor", "Read", `{"path":"a.txt"}`, "Read", `{"file_path":"ROOT/a.txt"}`},
		{"codex", "apply_patch", `{"command":"*** Add File: c\n+x\n"}`, "Write", `{"content":"x\n","file_path":"ROOT/c"}`},
	} {
		r := host.Request{Tool: c.tool, Input: json.RawMessage(c.input)}
		if c.agent != "" {
			r = foreignCall(b, c.agent, c.tool, c.input)
		}
		r.Session = "s1"
		earlier, cwd := b.File("seen"), "ROOT"
		if strings.Contains(c.input, "dir_path") {
			cwd = "ROOT/src"
		}
		if _, err := b.Decide(t.Context(), r); err != nil {
			t.Fatal(err)
		}
		testkit.Contains(t, strings.ReplaceAll(strings.TrimPrefix(b.File("seen"), earlier), b.Dir, "ROOT"),
			`"cwd":"`+cwd+`","hook_event_name":"PreToolUse"`, `"session_id":"s1"`, `"tool_input":`+c.shown+`,"tool_name":"`+c.name+`"`)
	}
}

func TestAClaudeHookSeesEachFileOfAPatch(t *testing.T) {
	b := claudeHook(t, hooks.PreToolUse, `! grep -q 'file_path":"[^"]*/.env"' seen || exit 2`)
	_, err := b.Delegate(t.Context(), foreignCall(b, "codex", "apply_patch", `{"command":"*** Add File: c\n+x\n*** Delete File: .env\n"}`))
	testkit.Contains(t, fmt.Sprint(err), `denied by hook "old"`)
}

func TestAClaudeHooksRewriteIsCarriedOver(t *testing.T) {
	for _, c := range []struct{ agent, tool, input, updated, want string }{
		{"", "execute", `{"argv":["ls"],"timeout":7}`, `{"command":"echo 'a b' c\\ d \"\""}`,
			`{"argv":["echo","a b","c d",""],"timeout":7}`},
		{"", "execute", `{"argv":["ls"]}`, `{"command":"ls | head"}`, "needs a shell"},
		{"", "execute", `{"argv":["ls"]}`, `{"command":"ls *.go"}`, "needs a shell"},
		{"", "execute", `{"argv":["ls"]}`, `{"command":"ls","run_in_background":true}`,
			`"run_in_background", which cannot be carried over to execute`},
		{"", "read_file", `{"path":"a.txt"}`, `{"file_path":"b.txt"}`, `"path":"b.txt"`},
		{"", "edit_file", `{"path":"a.txt","old":"a","new":"b"}`, `{"file_path":"b.txt","old_string":"a","new_string":"c"}`,
			`{"new":"c","old":"a","path":"b.txt"`},
		{"", "t", `{}`, `{"n":1.10}`, `{"n":1.10}`},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"src","description":"Look"}`, `{"command":"ls | head"}`,
			`{"command":"ls | head","description":"Look","dir_path":"src"}`},
		{"codex", "apply_patch", `{"command":"*** Add File: c\n+x\n"}`, `{"file_path":"d","content":"x\n"}`,
			"cannot be carried over to apply_patch"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			b := claudeHook(t, hooks.PreToolUse, specific(`"permissionDecision":"allow","updatedInput":`+c.updated))
			r := host.Request{Tool: c.tool, Input: json.RawMessage(c.input)}
			if c.agent != "" {
				r = foreignCall(b, c.agent, c.tool, c.input)
			}
			v, err := b.Decide(t.Context(), r)
			if wantFailure := !strings.Contains(c.want, ":"); err != nil || v.Failed != wantFailure {
				t.Fatalf("got %+v, %v", v, err)
			}
			testkit.Contains(t, string(v.Input)+v.Reason, c.want)
		})
	}
}

func TestAClaudeHookMayAskAboutItsRewrite(t *testing.T) {
	b := claudeHook(t, hooks.PreToolUse,
		specific(`"permissionDecision":"ask","permissionDecisionReason":"sure?","updatedInput":{"command":"make -n"}`))
	v, err := b.Decide(t.Context(), foreignCall(b, "gemini", "run_shell_command", `{"command":"make"}`))
	if err != nil || v.Decision != hooks.Ask || v.Reason != "sure?" || string(v.Input) != `{"command":"make -n"}` {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestAClaudeHookAfterTheCall(t *testing.T) {
	const echo = `{"argv":["echo","s3cret"]}`
	for _, c := range []struct {
		name, script, tool, input string
		outcome                   host.Outcome
		seen, want                string
	}{
		{"silence", "true", "execute", echo, host.OK, `"stdout":"s3cret\n","stderr":""`, "s3cret"},
		{"exit 2", "echo leak >&2; exit 2", "t", "", host.Failed, `"hook_event_name":"PostToolUse"`, "withheld its output: leak"},
		{"block", prints(`{"decision":"block","reason":"leak"}`), "t", "", host.Failed,
			`"tool_response":"{}\ns3cret\n"`, "withheld its output: leak"},
		{"stdout", specific(`"updatedToolOutput":{"stdout":"masked","stderr":""}`), "execute",
			echo, host.OK, `"tool_name":"Bash"`, "masked"},
		{"a file", specific(`"updatedToolOutput":{"type":"text","file":{"content":"masked"}}`), "read_file",
			`{"path":"a.txt"}`, host.OK, `"tool_response":{"file":{"content":"`, "masked"},
		{"a crash", "cat seen >&2; exit 1", "t", "", host.Failed, "s3cret", "exited with code 1"},
		{"stray text", `echo '"decision":'; cat seen`, "t", "", host.Failed, "s3cret", "one JSON object"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := claudeHook(t, hooks.PostToolUse, c.script)
			text := b.Want(c.outcome, c.tool, c.input, c.want)
			testkit.Contains(t, b.File("seen"), c.seen)
			if c.want == "masked" && text != c.want || c.want != "s3cret" && strings.Contains(text+b.Logged(), "s3cret") {
				t.Errorf("the caller read %q", text)
			}
		})
	}
}

func TestAnEntryCopiedFromClaudeCodesSettingsCoversEveryAgent(t *testing.T) {
	b := hosttest.Open(t, hooksFile(`name: old, format: claude, tools: [Bash, Write], command: ["$CLAUDE_PROJECT_DIR/check"]`)+
		script("check", "echo no >&2; exit 2"))
	b.Want(host.Denied, "execute", `{"argv":["true"]}`, `denied by hook "old": no`)
	b.Want(host.OK, "list_files", "")
	for _, r := range []host.Request{
		foreignCall(b, "gemini", "run_shell_command", `{"command":"ls"}`),
		foreignCall(b, "codex", "apply_patch", `{"command":"*** Add File: c\n+x\n"}`),
	} {
		if v, err := b.Decide(t.Context(), r); err != nil || v.Reason != "no" {
			t.Errorf("%s: got %+v, %v", r.Tool, v, err)
		}
	}
}
