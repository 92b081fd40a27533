package agents

import "testing"

func TestAnAgentTellsWhatBecameOfACall(t *testing.T) {
	const (
		gemini  = `{"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_response": {"llmContent": `
		copilot = `{"toolName": "bash", "toolResult": {"resultType": "success", "textResultForLlm": `
		failure = `{"hook_event_name": "PostToolUseFailure", "tool_name": "bash", "error": `
		batch   = `{"hook_event_name": "PostToolBatch", "tool_calls": [{`
		qwen    = batch + `"status": "cancelled", "tool_response": {"execution_status": "not_started", "response_parts": [{"error": `
		claude  = batch + `"tool_response": "The user doesn't want to proceed with this tool use. The tool use was rejected ` +
			`(eg. if it was a file edit, the new_string was NOT written to the file). `
	)
	for _, c := range []struct {
		agent, request string
		want           Fate
	}{
		{"claude", `{"hook_event_name": "PreToolUse", "tool_name": "Bash"}`, Untold},
		{"claude", claude + `To tell you how to proceed, the user said:\nno"}]}`, RefusedByUser},
		{"claude", claude + `STOP what you are doing"}]}`, Untold}, // as after an interruption
		{"claude", batch + `"tool_response": "Exit code 3"}]}`, Untold},
		{"qwen", qwen + `"[Operation Cancelled] Reason: User did not allow tool call"}]}}]}`, RefusedByUser},
		{"qwen", qwen + `"[Operation Cancelled] Reason: Tool call cancelled before execution."}]}}]}`, Untold},
		{"gemini", gemini + `"Output: (empty)\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>"}}`, RanAndFailed},
		{"gemini", gemini + `"Output: a\nExit Code: 3\nb\nProcess Group PGID: 9\n</untrusted_context>"}}`, RanWell},
		{"copilot", copilot + `"\n<shellId: 1 completed with exit code 30>"}}`, RanAndFailed},
		{"copilot", copilot + `"\n<shellId: 1 completed with exit code 0>"}}`, RanWell},
		{"opencode", failure + `"File not found"}`, RanAndFailed},
		{"opencode", failure + `"The user rejected permission to use this specific tool call."}`, Untold},
	} {
		r, err := Find(c.agent).ReadIn([]byte(c.request), func(string) string { return "" })
		if len(r.Batch) > 0 {
			r = r.Batch[0]
		}
		if err != nil || r.Fate() != c.want {
			t.Errorf("%s: %s: got %d, want %d (%v)", c.agent, c.request, r.Fate(), c.want, err)
		}
	}
}
