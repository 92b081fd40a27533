package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// A sample is a request that an API accepts, and the edits that it must refuse.
type sample struct {
	path, first, second string
	edits               []edit
}

type edit struct{ name, old, new, want string }

var samples = map[string]sample{
	Anthropic: {
		"/v1/messages",
		`{"model":"` + AnthropicNewest + `","max_tokens":9,"messages":[{"role":"user","content":"hi"}]}`,
		`{"model":"` + AnthropicNewest + `","max_tokens":9,"tools":[{"name":"offered","input_schema":{"type":"object"}}],"messages":[
			{"role":"user","content":"hi"},
			{"role":"assistant","content":[` + thinking + `{"type":"tool_use","id":"c1","name":"called","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"done"}]}]}`,
		[]edit{
			{"an unanswered call", `"type":"tool_result","tool_use_id":"c1","content"`, `"type":"text","text"`, "without `tool_result`"},
			{"a lost signature", thinking, "", "Expected `thinking`"},
			{"changed reasoning", `"hmm"`, `"hm"`, "Invalid `signature`"},
		},
	},
	OpenAI: {
		"/v1/chat/completions",
		`{"model":"` + OpenAINewest + `","messages":[{"role":"user","content":"hi"}]}`,
		`{"model":"` + OpenAINewest + `","tools":[{"type":"function","function":{"name":"offered"}}],"messages":[
			{"role":"user","content":"hi"},
			{"role":"assistant",` + details + `"tool_calls":[{` + extra +
			`"type":"function","id":"c1","function":{"name":"called","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"c1","content":"done"}]}`,
		[]edit{
			{"an unanswered call", `"tool","tool_call_id":"c1"`, `"user"`, "did not have response messages"},
			{"a lost signature", extra, "", "missing a thought_signature"},
			{"lost details", details, "", "must be preserved"},
			{"changed reasoning", `"hmm"`, `"hm"`, "invalid signature"},
		},
	},
	Responses: {
		"/v1/responses",
		`{"model":"` + OpenAINewest + `","input":[{"role":"user","content":"hi"}]}`,
		`{"model":"` + OpenAINewest + `","tools":[{"type":"function","name":"offered"}],"input":[
			{"role":"user","content":"hi"},
			{"type":"reasoning","id":"rs_1","summary":[]` + encrypted + `},
			{"type":"function_call","call_id":"c1","name":"called","arguments":"{}"},
			{"type":"function_call_output","call_id":"c1","output":"done"}]}`,
		[]edit{
			{"an unanswered call", `"type":"function_call_output","call_id":"c1","output"`, `"role":"user","content"`, "No tool output"},
			{"a lost signature", encrypted, "", "not persisted"},
			{"lost reasoning", `{"type":"reasoning","id":"rs_1","summary":[]` + encrypted + `},`, "", "required 'reasoning' item"},
			{"changed reasoning", "rs_1", "rs_2", "could not be verified"},
		},
	},
}

var (
	thinking  = `{"type":"thinking","thinking":"hmm","signature":"` + sign(Anthropic, "hmm") + `"},`
	details   = `"reasoning_details":[{"type":"reasoning.text","text":"hmm","signature":"` + sign(OpenAI, "hmm") + `"}],`
	extra     = `"extra_content":{"google":{"thought_signature":"` + sign(OpenAI, "hmm") + `"}},`
	encrypted = `,"encrypted_content":"` + sign(Responses, "rs_1") + `"`

	everywhere = []edit{
		{"an empty message", `"hi"`, `""`, "empty"},
		{"a bad name in a tool", "offered", "a.b", "pattern"},
		{"a bad name in a call", "called", "a b", "pattern"},
		{"an unknown parameter", `"tools"`, `"tool"`, "tool"},
		{"an unknown model", `"model":"`, `"model":"no-`, "no-"},
	}
)

func TestRefusesWhatTheServicesRefuse(t *testing.T) {
	for api, sample := range samples {
		t.Run(api, func(t *testing.T) {
			s := Start(func(Request) Reply { return Reply{Reasoning: "hmm", Calls: []Call{{ID: "c1", Name: "called"}}} })
			defer s.Close()
			for _, body := range []string{sample.first, sample.second} {
				if status, answer := post(t, s.URL+sample.path, Key, body); status != http.StatusOK {
					t.Fatalf("a valid request got %d: %s", status, answer)
				}
			}
			edits := append(sample.edits, everywhere...)
			for _, e := range edits {
				if status, answer := post(t, s.URL+sample.path, Key, strings.Replace(sample.second, e.old, e.new, 1)); status/100 != 4 ||
					!strings.Contains(answer, e.want) {
					t.Errorf("%s got %d, and should say %q: %s", e.name, status, e.want, answer)
				}
			}
			if status, _ := post(t, s.URL+sample.path, "wrong", sample.first); status != http.StatusUnauthorized {
				t.Errorf("a wrong key got %d", status)
			}
			if len(s.Requests()) != 2 || len(s.Refusals()) != len(edits)+1 {
				t.Errorf("%d requests reached the script, and the refusals are %q", len(s.Requests()), s.Refusals())
			}
		})
	}
}

func post(t *testing.T, url, key, body string) (status int, answer string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "Anthropic-Version": {"2023-06-01"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}
