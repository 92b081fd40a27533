package providers

// The tests of the provider packages are all here, because each binary that holds the SDKs is slow to link.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/anthropic"
	"github.com/basisd/basisd/agent/model/openai"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/tool"
	gocmp "github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// An api is one of the protocols, with the mock's models for it.
type api struct{ name, newest, older, oldest string }

var (
	messagesAPI  = api{modeltest.Anthropic, modeltest.AnthropicNewest, modeltest.AnthropicOlder, modeltest.AnthropicOldest}
	chatAPI      = api{modeltest.OpenAI, modeltest.OpenAINewest, modeltest.OpenAIOlder, modeltest.OpenAIOldest}
	responsesAPI = api{modeltest.Responses, modeltest.OpenAINewest, modeltest.OpenAIOlder, modeltest.OpenAIOldest}
	apis         = []api{messagesAPI, chatAPI, responsesAPI}
)

func eachAPI(t *testing.T, test func(*testing.T, api)) {
	for _, a := range apis {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

func (a api) connect(url, key string, stall time.Duration) model.Provider {
	switch a {
	case messagesAPI:
		return anthropic.New(anthropic.Options{APIKey: key, BaseURL: url, Stall: stall})
	case responsesAPI:
		url += "/v1/responses"
	}
	return openai.New(openai.Options{APIKey: key, BaseURL: url, Stall: stall})
}

func (a api) mock(t *testing.T, replies ...modeltest.Reply) (model.Provider, *modeltest.Server) {
	s := modeltest.Start(modeltest.Replies(replies...))
	t.Cleanup(s.Close)
	return a.connect(s.URL, modeltest.Key, 0), s
}

var readTool = tool.Spec{Name: "read", Description: "Reads.",
	InputSchema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)}

// request follows a prompt with the given messages.
func (a api) request(rest ...model.Message) model.Request {
	return model.Request{
		Model: model.Info{ID: a.newest}, System: "Be brief.", Tools: []tool.Spec{readTool},
		Messages: append([]model.Message{user("hi")}, rest...),
	}
}

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func calling(calls ...model.Call) model.Message {
	return model.Message{Role: model.Assistant, Calls: calls}
}

// answered returns a reply, and a result for each of its calls.
func answered(reply model.Message) []model.Message {
	messages := []model.Message{reply}
	for i, c := range reply.Calls {
		messages = append(messages, model.Message{Role: model.Tool, CallID: c.ID, Text: fmt.Sprint("result ", i)})
	}
	return messages
}

func complete(t *testing.T, p model.Provider, r model.Request) model.Reply {
	t.Helper()
	reply, err := p.Complete(t.Context(), r, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func failure(t *testing.T, p model.Provider, r model.Request, want model.Kind, words ...string) model.Error {
	t.Helper()
	reply, err := p.Complete(t.Context(), r, func(string) {})
	failed, ok := errors.AsType[*model.Error](err)
	if !ok || failed.Kind != want || reply.Text != "" || reply.Calls != nil {
		t.Fatalf("got %+v and %#v, want only an error of kind %d", reply, err, want)
	}
	testkit.Contains(t, failed.Message, words...)
	return *failed
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// canned is an answer that the mocks would not give.
type canned struct {
	status int
	header http.Header
	body   string
}

func stream(events ...string) canned {
	return canned{header: http.Header{"Content-Type": {"text/event-stream"}}, body: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

type received struct {
	header http.Header
	body   string
}

// serve gives its answers in order, and then the last again.
func serve(t *testing.T, answers ...canned) (url string, requests func() []received) {
	var mu sync.Mutex
	var all []received
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		answer := answers[min(len(all), len(answers)-1)]
		all = append(all, received{r.Header, string(body)})
		mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		for name, values := range answer.header {
			w.Header()[name] = values
		}
		w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
		fmt.Fprint(w, answer.body)
	}))
	t.Cleanup(s.Close)
	return s.URL, func() []received {
		mu.Lock()
		defer mu.Unlock()
		return all
	}
}
