package openai

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func streamOf(lines string) events {
	text := "data: " + strings.ReplaceAll(lines, "\n", "\n\ndata: ") + "\n\n"
	return events{ssestream.NewDecoder(&http.Response{Body: io.NopCloser(strings.NewReader(text))})}
}

func reader() *provider { return New(Options{BaseURL: "http://127.0.0.1:1"}).(*provider) }

func FuzzCallsAreTheSameInAnyPieces(f *testing.F) {
	f.Add(`{"a":{"b":1}}`, "é\n\"", uint8(0), false)
	f.Add("", "}{", uint8(3), true)
	f.Fuzz(func(t *testing.T, first, second string, size uint8, repeatName bool) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return
		}
		var want []model.Call
		var pieces [][][]rune
		for i, value := range []string{first, second} {
			want = append(want, model.Call{ID: string(rune('a' + i)), Name: "tool",
				Arguments: string(rawjson.Must(wire.Object{"v": wire.Object{"s": value}}))})
			pieces = append(pieces, slices.Collect(slices.Chunk([]rune(want[i].Arguments), int(size)+1)))
		}
		var lines strings.Builder
		for n := range max(len(pieces[0]), len(pieces[1])) {
			for i, call := range want { // in turn
				if n >= len(pieces[i]) {
					continue
				}
				function := wire.Object{"arguments": string(pieces[i][n])}
				piece := wire.Object{"index": i, "function": function}
				if n == 0 || repeatName {
					piece["id"], function["name"] = call.ID, call.Name
				}
				lines.WriteString(`{"choices":[{"delta":{"tool_calls":[` + string(rawjson.Must(piece)) + "]}}]}\n")
			}
		}
		if reply, err := reader().readChat(streamOf(lines.String()+"[DONE]"), "m", func(string) {}); err != nil ||
			!slices.Equal(reply.Calls, want) {
			t.Errorf("got %+v, %v; want %+v", reply.Calls, err, want)
		}
		if reply, err := reader().readChat(streamOf(lines.String()), "m", func(string) {}); err == nil {
			t.Errorf("a stream with no end gave %+v", reply)
		}
	})
}

// Whatever is accepted as a reply must be fit to answer, and to send back.
func FuzzAnyStream(f *testing.F) {
	f.Add(`{"choices":[{"delta":{"content":"a","reasoning_details":[{"type":"reasoning.text","text":"t"}],"extra_content":{}}}]}
{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":{}}},{"function":{"name":"b"}},null]},` +
		`"finish_reason":"length"}],"usage":{"prompt_tokens":1}}`)
	f.Add(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"a","arguments":"{"}}
{"type":"response.output_item.done","item":null}
{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]}],"usage":{"output_tokens":2}}}`)
	f.Add(`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":-5,"completion_tokens":-9,"total_tokens":-20}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		p := reader()
		for _, read := range []func(events, string, func(string)) (model.Reply, error){p.readChat, p.readResponse} {
			reply, err := read(streamOf(lines), "m", func(string) {})
			if err != nil {
				continue
			}
			seen := map[string]bool{"": true}
			for _, call := range reply.Calls {
				if seen[call.ID] {
					t.Errorf("the id %q is empty or used twice", call.ID)
				}
				seen[call.ID] = true
			}
			if u := reply.Usage; min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Total()) < 0 {
				t.Errorf("%+v would add to a budget", u)
			}
			next := model.Request{Model: model.Info{ID: "m"}, Messages: []model.Message{{Role: model.User, Text: "a"}, reply.Message}}
			if _, err := rawjson.Marshal([]any{p.chatRequest(next), p.responsesRequest(next)}); err != nil {
				t.Error(err)
			}
		}
	})
}
