package providers

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/tool"
)

func TestAnyHistoryIsAccepted(t *testing.T) {
	call := func(id, name, arguments string) model.Call {
		return model.Call{ID: id, Name: name, Arguments: arguments}
	}
	round := func(calls ...model.Call) []model.Message { return answered(calling(calls...)) }
	good := call("c", "read", "{}")
	cases := map[string]struct {
		history []model.Message
		want    string // in what the mock understood
	}{
		"cut-off arguments":   {round(call("c", "read", `{"path": "a`)), `{"invalid_arguments":"{\"path\": \"a"}`},
		"arguments in a list": {round(call("c", "read", `[1]`)), `{"invalid_arguments":"[1]"}`},
		"no arguments":        {round(call("c", "read", " ")), "{c read {}}"},
		"illegal names": {round(call("a", "fs.read é", "{}"), call("b", "", "{}"), call("c", strings.Repeat("x", 300), "{}")),
			"fs_read__"},
		"one id twice":         {round(good, good), "result 1"},
		"an id of before":      {append(round(good), round(good)...), "result 0"},
		"empty ids":            {round(call("", "read", "{}"), call("", "read", "{}")), "result 1"},
		"foreign ids":          {round(call("functions.read:0", "read", "{}"), call(strings.Repeat("x", 99), "read", "{}")), "result 1"},
		"an empty error":       {[]model.Message{calling(good), {Role: model.Tool, CallID: "c", IsError: true}}, "(no text)"},
		"a missing result":     {[]model.Message{calling(good), user("go on")}, "(no result)"},
		"two prompts in a row": {[]model.Message{user("again")}, "hi\n\nagain"},
		"a prompt after calls": {append(round(good), user("stop")), "stop"},
		"blank messages":       {[]model.Message{{Role: model.Assistant, Text: "\n"}, user(" ")}, "(empty message)"},
		"bytes that are not text": {
			[]model.Message{calling(call("c", "read", "{\"a\":\"\xff\"}")), {Role: model.Tool, CallID: "c", Text: "a\xff\x00b"}},
			"a\ufffd\x00b",
		},
	}
	eachAPI(t, func(t *testing.T, a api) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				p, s := a.mock(t, modeltest.Reply{}, modeltest.Reply{}, modeltest.Reply{})
				r := a.request(c.history...)
				complete(t, p, r)
				complete(t, p, r)
				r.Tools, r.System = nil, ""
				complete(t, p, r)
				testkit.Contains(t, fmt.Sprint(s.Requests()[0].Messages), c.want)
				equal(t, string(s.Requests()[1].Body), string(s.Requests()[0].Body))
			})
		}
	})
}

func TestHistoryFromAnotherProviderOrModel(t *testing.T) {
	eachAPI(t, func(t *testing.T, from api) {
		p, _ := from.mock(t, modeltest.Reply{Reasoning: "private", Text: "Looking.", Calls: []modeltest.Call{{ID: "c", Name: "read"}}})
		history := answered(complete(t, p, from.request()).Message)
		for _, to := range apis {
			p, s := to.mock(t, modeltest.Reply{})
			r := to.request(history...)
			if to == from {
				r.Model.ID = to.older
			}
			complete(t, p, r)
			got := s.Requests()[0]
			equal(t, got.Messages[1:], []modeltest.Message{
				{Role: "assistant", Text: "Looking.", Calls: []modeltest.Call{{ID: "c", Name: "read", Arguments: "{}"}}},
				{Role: "tool", Text: "result 0", CallID: "c"},
			})
			if body := string(got.Body); strings.Contains(body, "signature") || strings.Contains(body, "encrypted") {
				t.Errorf("%s was sent another model's reasoning: %s", to.name, body)
			}
		}
	})
}

func picture(width int) tool.Content {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1)))
	return tool.Content{Type: tool.ImageContent, MIMEType: "image/jpg", Data: data.Bytes()}
}

func TestImages(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, s := a.mock(t, modeltest.Reply{})
		history := answered(calling(model.Call{ID: "a", Name: "read"}, model.Call{ID: "b", Name: "read"}))
		history[1].Images = slices.Repeat([]tool.Content{picture(1)}, 20)
		history[2].Images = []tool.Content{picture(1), picture(9000),
			{Type: tool.ImageContent, MIMEType: "image/svg+xml", Data: []byte("<svg/>")}}
		complete(t, p, a.request(history...))
		got, images := s.Requests()[0], 0
		for _, m := range got.Messages {
			images += m.Images
		}
		equal(t, images, 20)
		testkit.Contains(t, got.Messages[2].Text, "too many")
		testkit.Contains(t, got.Messages[3].Text, "too large", "not a PNG")
		equal(t, strings.Count(string(got.Body), "image/png"), 20)
	})
}

func TestAnySchemaIsAccepted(t *testing.T) {
	const ordered = `{"type":"object","properties":{"z":{"maximum":12345678901234567890},"a":{}}}`
	eachAPI(t, func(t *testing.T, a api) {
		p, s := a.mock(t, modeltest.Reply{})
		r := a.request()
		for i, schema := range []string{
			ordered, "", "true", `{"oneOf":[{"properties":{"left":{}}},{"properties":{"right":{}}}]}`,
			`{"type":"object","properties":{"list":{"type":"array"},"a b":{}}}`,
		} {
			r.Tools = append(r.Tools, tool.Spec{Name: fmt.Sprint("t", i), InputSchema: []byte(schema)})
		}
		complete(t, p, r)
		testkit.Contains(t, string(s.Requests()[0].Body), ordered, `{"left":{},"right":{}}`,
			`{"list":{"items":{},"type":"array"}}`, `must match this JSON Schema: {\"oneOf\"`)
	})
}
