package providers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func (a api) answering(t *testing.T, answer canned) model.Provider {
	url, _ := serve(t, answer)
	return a.connect(url, modeltest.Key, 0)
}

func TestContentAsAListOfParts(t *testing.T) {
	delta := func(content string) string { return `{"choices":[{"delta":{"content":` + content + `}}]}` }
	p := chatAPI.answering(t, stream(
		delta(`[{"type":"thinking","thinking":[{"type":"text","text":"hmm"}]}]`), delta(`[{"type":"text","text":"Hel"}]`),
		delta(`null`), delta(`"lo"`), `{"choices":[{"finish_reason":"model_length"}]}`, "[DONE]"))
	reply := complete(t, p, chatAPI.request())
	equal(t, []any{reply.Text, reply.Stop}, []any{"Hello", model.Length})
}

func TestAnIncompleteResponseIsNeverDone(t *testing.T) {
	for reason, want := range map[string]model.Stop{"max_messages": model.Length, "": model.Length, "content_filter": model.Refused} {
		event := fmt.Sprintf(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":%q}}}`, reason)
		p := responsesAPI.answering(t, stream(event))
		equal(t, complete(t, p, responsesAPI.request()).Stop, want)
	}
}

func TestAResponseThatFailsIsRetriedOnlyIfThatCanHelp(t *testing.T) {
	for code, want := range map[string]model.Kind{
		"data_residency_mismatch": model.Permanent, "image_too_large": model.Permanent, "unsupported_image_media_type": model.Permanent,
		"server_error": model.Transient, "rate_limit_exceeded": model.Transient,
	} {
		event := fmt.Sprintf(`{"type":"response.failed","response":{"error":{"code":%q,"message":"No."}}}`, code)
		p := responsesAPI.answering(t, stream(event))
		failure(t, p, responsesAPI.request(), want, "No")
	}
}

func TestTheDetailsOfARefusalAreKept(t *testing.T) {
	p := messagesAPI.answering(t, stream(
		`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"It is\nmalware."}}}`,
		`{"type":"message_stop"}`))
	reply := complete(t, p, messagesAPI.request())
	equal(t, []any{reply.Stop, reply.Refusal}, []any{model.Refused, "It is malware. (category: cyber)"})
}

func TestTooManyToolsNamesTheFlag(t *testing.T) {
	p := chatAPI.answering(t, canned{status: 400, body: `{"error":{"message":"Invalid 'tools': array too long."}}`})
	r := chatAPI.request()
	equal(t, strings.Contains(failure(t, p, r, model.Permanent).Message, "--only"), false)
	r.Tools = slices.Repeat(r.Tools, 129)
	failure(t, p, r, model.Permanent, "array too long", "129 tools", "--only")
}
