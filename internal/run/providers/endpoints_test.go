package providers

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/openai"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func deltas(all ...string) canned {
	for i, delta := range all {
		all[i] = `{"choices":[{"delta":` + delta + `}]}`
	}
	return stream(append(all, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`)...)
}

func TestCallsAsCompatibleEndpointsStreamThem(t *testing.T) {
	const a, b = `"function":{"name":"read","arguments":"{\"n\":1}"}`, `"function":{"name":"read","arguments":"{\"n\":2}"}`
	for name, pieces := range map[string][]string{
		"no index":       {`"id":"a",` + a, `"id":"b",` + b},
		"always index 0": {`"index":0,"id":"a",` + a, `"index":0,"id":"b",` + b},
		"no ids":         {a, b},
		"one id":         {`"index":0,"id":"a",` + a, `"index":1,"id":"a",` + b},
		"an object":      {`"id":"a","function":{"name":"read","arguments":{"n":1}}`, `"id":"b",` + b},
		"a name every time": {`"index":0,"function":{"name":"read","arguments":"{\"n\""}`,
			`"index":0,"function":{"name":"read","arguments":":1}"}`, `"index":1,` + b},
		"interleaved": {`"index":0,"function":{"name":"read","arguments":"{\"n\""}`,
			`"index":1,` + b, `"index":0,"function":{"arguments":":1}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			for i, piece := range pieces {
				pieces[i] = `{"tool_calls":[{` + piece + `}]}`
			}
			url, _ := serve(t, deltas(pieces...))
			calls := complete(t, chatAPI.connect(url, "", 0), chatAPI.request()).Calls
			if len(calls) != 2 || calls[0].ID == "" || calls[1].ID == "" || calls[0].ID == calls[1].ID {
				t.Fatalf("got %+v", calls)
			}
			equal(t, calls[0].Name+calls[0].Arguments+calls[1].Name+calls[1].Arguments, `read{"n":1}read{"n":2}`)
		})
	}
}

// echo returns the request that follows an answer, once that has been through the store.
func echo(t *testing.T, a api, answer canned) string {
	t.Helper()
	url, requests := serve(t, answer)
	p := a.connect(url, modeltest.Key, 0)
	complete(t, p, a.request(answered(stored(t, complete(t, p, a.request()).Message))...))
	return requests()[1].body
}

func TestExtrasGoBackUnchanged(t *testing.T) {
	const sealed = `{"data":"x+/=","id":"a","type":"reasoning.encrypted"}`
	const extra = `"extra_content":{"z":12345678901234567890,"google":{"thought_signature":"s"}}`
	testkit.Contains(t, echo(t, chatAPI, deltas(
		`{"reasoning_content":"one "}`, `{"reasoning_content":"two","reasoning_details":[`+sealed+`]}`,
		`{"tool_calls":[{"id":"a","function":{"name":"read"},`+extra+`}]}`,
	)), `"reasoning_content":"one two"`, `"reasoning_details":[`+sealed+`]`, extra)

	testkit.Contains(t, echo(t, messagesAPI, stream(
		`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"x"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Hm."}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"newer","n":1.0}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"read","input":{}}}`,
		`{"type":"message_stop"}`,
	)), `[{"data":"x","type":"redacted_thinking"},{"text":"Hm.","type":"text"},{"n":1.0,"type":"newer"},{"id":"a"`)
}

func TestReasoningThatWasNotStoredIsLeftOut(t *testing.T) {
	body := echo(t, responsesAPI,
		stream(`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1","summary":[]},`+
			`{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"Hm."}]},`+
			`{"type":"function_call","id":"fc_1","call_id":"a","name":"read"}]}}`))
	testkit.Contains(t, body, `{"content":"Hm.","phase":"commentary","role":"assistant"}`, `"call_id":"a"`, `"store":false`)
	if strings.Contains(body, `"id"`) {
		t.Errorf("an item is referred to: %s", body)
	}
}

func TestAnthropicIsToldToDropStaleReasoning(t *testing.T) {
	url, requests := serve(t,
		canned{status: 400,
			body: `{"error":{"message":"Bound to a different conversation: set thinking.block_binding.prefix_mismatch_behavior."}}`},
		stream(`{"type":"message_stop"}`))
	p := messagesAPI.connect(url, modeltest.Key, 0)
	complete(t, p, messagesAPI.request())
	complete(t, p, messagesAPI.request())
	var told []bool
	for _, r := range requests() {
		told = append(told, strings.Contains(r.body, "drop_block") && strings.HasPrefix(r.header.Get("Anthropic-Beta"), "thinking-binding"))
	}
	equal(t, told, []bool{false, true, true})
}

func TestGemini(t *testing.T) {
	url, requests := serve(t,
		canned{body: `{"data":[{"id":"models/gemini-2.5-pro"},{"id":"models/gemini-4-embedding"},` +
			`{"id":"models/gemini-3.1-pro"},{"id":"models/gemma-9"}]}`},
		stream(`{"choices":[{"delta":{"content":"ok"}}],"usage":{"prompt_tokens":10,"completion_tokens":1,"total_tokens":15}}`, "[DONE]"))
	p := openai.New(openai.Options{Name: "gemini", BaseURL: url})
	newest, err := model.Newest().Resolve(t.Context(), p)
	equal(t, []any{newest.ID, err}, []any{"gemini-3.1-pro", nil})
	equal(t, complete(t, p, chatAPI.request(answered(calling(model.Call{ID: "toolu_1", Name: "read"}))...)).Usage,
		model.Usage{Input: 10, Output: 5})
	testkit.Contains(t, requests()[1].body, "skip_thought_signature_validator")
}

func TestOpenRouter(t *testing.T) {
	url, requests := serve(t, canned{body: `{"data":[
		{"id":"anthropic/m","created":1,"context_length":200000,"top_provider":{"max_completion_tokens":64000},` +
		`"architecture":{"output_modalities":["text"]},"supported_parameters":["tools"]},
		{"id":"no/tools","created":2,"architecture":{"output_modalities":["text"]},"supported_parameters":[]}]}`}, deltas())
	p := openai.New(openai.Options{Name: "openrouter", BaseURL: url})
	r := chatAPI.request()
	r.Model, _ = model.Newest().Resolve(t.Context(), p)
	r.CacheKey = "k"
	complete(t, p, r)
	testkit.Contains(t, requests()[1].body, `"model":"anthropic/m"`, `"cache_control"`, `"max_completion_tokens":50000`)
}
