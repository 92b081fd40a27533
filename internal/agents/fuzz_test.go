package agents

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// decoded is how an ordinary reader takes the text; nil if it is not an object.
func decoded(text string) (top map[string]any) {
	text = strings.TrimLeft(text, bom+" \t\r\n")
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&top) != nil {
		return nil
	}
	return top
}

func FuzzReplyLosesNoRefusal(f *testing.F) {
	for _, seed := range []string{
		"", "all good", `{"decision":"block","reason":"no"}`, `{"continue":false,"decision":"approve"}`, `{"decision":"bl\u006fck"}`,
		`{"hookSpecificOutput":{"permissionDecision":"deny"},"decision":"approve"}`,
		`{"hookSpecificOutput":{"permissionDecision":"ask","updatedInput":{}}}`,
		"\uFEFF{\"decision\":\"approve\"}\r\n", `{"decision":"block","decision":"approve"}`, `{"decision":"approve"`,
	} {
		f.Add(seed, "hello\n")
	}
	f.Fuzz(func(t *testing.T, text, noise string) {
		reply, err := ReadReply([]byte(text))
		top := decoded(text)
		specific, _ := top["hookSpecificOutput"].(map[string]any)
		refuses := top["decision"] == "block" || top["continue"] == false || specific["permissionDecision"] == "deny"
		switch {
		case err != nil:
			return
		case refuses != (reply.Decision == "deny"), !refuses && specific["permissionDecision"] == "ask" && reply.Decision != "ask":
			t.Fatalf("read as %+v", reply)
		case top == nil && !reflect.DeepEqual(reply, Reply{}):
			t.Fatalf("text that is no object was read as %+v", reply)
		}
		if !refuses || strings.Contains(text, `\u`) || decoded(noise+text) != nil {
			return
		}
		if reply, err := ReadReply([]byte(noise + text)); err == nil {
			t.Errorf("after stray text, the refusal is read as %+v", reply)
		}
	})
}

func FuzzRequestIsReadAsSent(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"cwd":"/a"}`,
		`{"hook_event_name":"PostToolUse","tool_name":"mcp__a__b","tool_input":{"n":9007199254740993},` +
			`"tool_response":[{"type":"text","text":"x"}]}`,
		`{"hook_event_name":"AfterTool","tool_name":"mcp_a_b","tool_input":{},"tool_response":{"llmContent":"x"},` +
			`"mcp_context":{"server_name":"a"}}`,
		`{"hook_event_name":"preToolUse","tool_name":"Shell","tool_input":"{\"command\":\"ls\"}","workspace_roots":["/a"]}`,
		`{"hook_event_name":"PreToolUse","tool_name":"Read","Tool_Name":"Bash","tool_input":null}`,
		`{"toolName":"apply_patch","toolArgs":"*** Add File: a","toolResult":{"textResultForLlm":"cut`,
		`{"hook_event_name":"PostToolBatch","tool_calls":[{"tool_use_id":"1"},null]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, agent := range All {
			r, err := agent.Read([]byte(text))
			if r.Event.Phase == Prompting { // where the user decides, if we do not
				continue
			}
			if err != nil {
				if _, refusal := r.Answer(Ruling{Failure: "unread", Output: &Output{}}); refusal == nil && !agent.needsSuccess {
					t.Fatalf("%s: an unread request is not refused", agent.Name)
				}
				continue
			}
			if _, _ = r.Describe(), r.Identity(); r.Agent == copilot || r.Event.Phase == BatchEnded { // these have other keys
				continue
			}
			top, input := decoded(text), decoded(string(r.Input))
			sent, _ := top["tool_input"].(map[string]any)
			if wrapped, ok := top["tool_input"].(string); ok && r.Agent == cursor && input != nil {
				sent = decoded(wrapped)
			}
			if top["tool_name"] != r.Tool || !reflect.DeepEqual(input, sent) {
				t.Fatalf("%s: read as %q with %s", agent.Name, r.Tool, r.Input)
			}
			if r.Event.Phase != Before {
				_ = r.Result()
			} else if answer, err := r.Answer(Ruling{Decision: "deny", Reason: text}); err != nil ||
				!json.Valid(answer) || !strings.Contains(string(answer), `"deny"`) {
				t.Fatalf("%s: a denial is written as %s, %v", agent.Name, answer, err)
			}
		}
	})
}

// A Claude Code hook is shown an argv as shell text, and must find the same command in it.
func FuzzQuotedCommandReadsBack(f *testing.F) {
	for _, seed := range []string{"git\x00commit\x00-m\x00it's $HOME; *", "A=1\x00ls",
		"time\x00ls", "if", "export\x00A=1", "a\x00\x00b\nc\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, words string) {
		if !utf8.ValidString(words) || len(words) > maxShell/5 || strings.Contains(words, "\r") { // the parser drops a CR before a LF
			return
		}
		argv := strings.Split(words, "\x00")
		if got, ok := unquote(quote(argv)); !ok || !reflect.DeepEqual(got, argv) {
			t.Errorf("%s reads as %q, %v", quote(argv), got, ok)
		}
	})
}
