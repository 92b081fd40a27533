package anthropic

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Whatever is accepted as a reply must have ended, and be fit to answer and to send back.
func FuzzAnyStream(f *testing.F) {
	const stop = "\n" + `{"type":"message_stop"}`
	f.Add(`{"type":"content_block_start","content_block":{"type":"thinking"}}
{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"s"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"t","input":{}}}
{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"n\":"}}
{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a"}}` + stop)
	f.Add(`{"type":"content_block_start","content_block":{"type":"text","text":"a"}}
{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":-3}}` + stop)
	f.Add(`{"type":"message_start","message":{"usage":{"input_tokens":9223372036854775807,"output_tokens":1}}}` + stop)
	f.Add(`{"type":"content_block_start","content_block":null}`)
	p := New(Options{BaseURL: "http://127.0.0.1:1"}).(*provider)
	f.Fuzz(func(t *testing.T, lines string) {
		text := "data: " + strings.ReplaceAll(lines, "\n", "\n\ndata: ") + "\n\n"
		reply, err := p.read(ssestream.NewDecoder(&http.Response{Body: io.NopCloser(strings.NewReader(text))}), "m", nil)
		if err != nil {
			return
		}
		if !strings.Contains(lines, "message_stop") && !strings.Contains(lines, `\u`) {
			t.Errorf("a stream with no end gave %+v", reply)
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
		if _, err := rawjson.Marshal(request(next)); err != nil {
			t.Error(err)
		}
	})
}
