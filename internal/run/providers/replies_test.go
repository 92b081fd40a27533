package providers

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func TestStreamsTextAndParallelCalls(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		const text, arguments = "Reading <both> & déjà vu 🙂", `{"path": "a", "n": 12345678901234567890}`
		p, s := a.mock(t, modeltest.Reply{
			Text: text, Reasoning: "not for the user", InputTokens: 100, OutputTokens: 7,
			Calls: []modeltest.Call{{ID: "c1", Name: "read", Arguments: arguments}, {ID: "c2", Name: "list"}},
		})
		r := a.request()
		r.Effort = "high"
		var pieces []string
		reply, err := p.Complete(t.Context(), r, func(piece string) { pieces = append(pieces, piece) })
		if err != nil || len(pieces) < 2 || strings.Join(pieces, "") != text {
			t.Fatalf("got the pieces %q, and %v", pieces, err)
		}
		reply.Native = nil
		equal(t, reply, model.Reply{
			Message: model.Message{Role: model.Assistant, Text: text,
				Calls: []model.Call{{ID: "c1", Name: "read", Arguments: arguments}, {ID: "c2", Name: "list", Arguments: "{}"}}},
			Usage: model.Usage{Input: 100, Output: 7},
		})
		got := s.Requests()[0]
		got.Body = nil
		equal(t, got, modeltest.Request{
			API: a.name, Model: a.newest, System: "Be brief.", Effort: "high", Tools: []string{"read"},
			Messages: []modeltest.Message{{Role: "user", Text: "hi"}},
		})
	})
}

func TestSaysWhyAReplyStopped(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, _ := a.mock(t,
			modeltest.Reply{Cut: true, Calls: []modeltest.Call{{Name: "read", Arguments: `{"path": "a`}}},
			modeltest.Reply{Refusal: true, Text: "No."}, modeltest.Reply{})
		cut := complete(t, p, a.request())
		equal(t, []any{cut.Stop, cut.Calls[0].Arguments}, []any{model.Length, `{"path": "a`})
		refused := complete(t, p, a.request(answered(cut.Message)...))
		equal(t, []any{refused.Stop, refused.Text}, []any{model.Refused, "No."})
		empty := complete(t, p, a.request())
		equal(t, []any{empty.Stop, empty.Text, len(empty.Calls)}, []any{model.Done, "", 0})
	})
}

// stored returns a reply with its Native as a later process would read it.
func stored(t *testing.T, reply model.Message) model.Message {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	must(err)
	defer store.Close()
	must(store.Create(t.Context(), agent.Conversation{ID: "c", Workspace: "w"}))
	driver, err := store.Drive(t.Context(), "c")
	must(err)
	defer driver.Release()
	must(driver.Append(t.Context(), agent.Event{Seq: 1, Type: agent.AssistantMessage, Text: reply.Text, Native: reply.Native}))
	events, err := store.Events(t.Context(), "c", 0, 1)
	must(err)
	reply.Text, reply.Native = events[0].Text, events[0].Native
	return reply
}

// In Chat Completions the mock signs as both Gemini and OpenRouter do, in extra_content and in reasoning_details.
func TestSignedReasoningGoesBackUnchanged(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, s := a.mock(t, modeltest.Reply{
			Reasoning: "First <a>,\nthen \"b\" \u2028 🙂", Text: "Looking.", Calls: []modeltest.Call{{Name: "read"}, {Name: "read"}},
		}, modeltest.Reply{}, modeltest.Reply{})
		reply := complete(t, p, a.request()).Message
		complete(t, p, a.request(answered(reply)...))
		complete(t, a.connect(s.URL, modeltest.Key, 0), a.request(answered(stored(t, reply))...))
		equal(t, string(s.Requests()[2].Body), string(s.Requests()[1].Body))

		reply.Native = nil
		failure(t, p, a.request(answered(reply)...), model.Permanent, "status 400")
	})
}

func TestEachRoundReadsTheLastFromTheCache(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		// More calls than the blocks that Anthropic looks back over.
		many := modeltest.Reply{Reasoning: "hmm", Calls: slices.Repeat([]modeltest.Call{{Name: "read"}}, 25)}
		p, _ := a.mock(t, many, many, many, many)
		r, last := a.request(), 0
		r.CacheKey = strings.Repeat("long", 20)
		for range 4 {
			before := fmt.Sprint(r)
			reply := complete(t, p, r)
			equal(t, fmt.Sprint(r), before)
			equal(t, reply.Usage.CacheRead, last)
			last = reply.Usage.Total() - reply.Usage.Output
			r.Messages = append(r.Messages, answered(reply.Message)...)
		}
	})
}

func TestNothingIsCachedWithoutAKey(t *testing.T) {
	p, _ := messagesAPI.mock(t, modeltest.Reply{})
	equal(t, complete(t, p, messagesAPI.request()).Usage.CacheWrite, 0)
}

func TestEffortOnAModelThatHasNone(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, _ := a.mock(t, modeltest.Reply{Text: "ok"})
		r := a.request()
		r.Model.ID = a.oldest
		complete(t, p, r)
		r.Effort = "low"
		failure(t, p, r, model.Permanent, "set an effort that this model has, or none")
	})
}

func TestListsModels(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, _ := a.mock(t, modeltest.Reply{})
		models, err := p.Models(t.Context())
		slices.SortFunc(models, func(x, y model.Info) int { return y.Created.Compare(x.Created) })
		if err != nil || len(models) != 3 {
			t.Fatal(models, err)
		}
		equal(t, []string{models[0].ID, models[1].ID, models[2].ID}, []string{a.newest, a.older, a.oldest})
		if a == messagesAPI {
			equal(t, models[0].ContextWindow, modeltest.AnthropicNewestWindow)
		}
		r := a.request()
		r.Model = models[0]
		complete(t, p, r)

		url, _ := serve(t, canned{body: "<html>"})
		_, err = a.connect(url, modeltest.Key, 0).Models(t.Context())
		testkit.Contains(t, fmt.Sprint(err), "gave a broken answer")
	})
}
