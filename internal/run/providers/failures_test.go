package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func TestFailuresAreClassedAndTriedOnce(t *testing.T) {
	const text = "half of this is sent"
	cases := map[string]struct {
		reply modeltest.Reply
		kind  model.Kind
		words string
		wait  time.Duration
	}{
		"400":      {modeltest.Reply{Status: 400, Error: "no\n\x1b[2Jgood"}, model.Permanent, `400: no \x1b[2Jgood`, 0},
		"401":      {modeltest.Reply{Status: 401, Error: "bad " + modeltest.Key}, model.Permanent, "bad ***; check ", 0},
		"402":      {modeltest.Reply{Status: 402}, model.Permanent, "credit", 0},
		"403":      {modeltest.Reply{Status: 403}, model.Permanent, "may use this model", 0},
		"404":      {modeltest.Reply{Status: 404}, model.Permanent, "that there is a model", 0},
		"413":      {modeltest.Reply{Status: 413}, model.Overflow, "413", 0},
		"429":      {modeltest.Reply{Status: 429, RetryAfter: "7"}, model.Transient, "429", 7 * time.Second},
		"500":      {modeltest.Reply{Status: 500, RetryAfter: "soon"}, model.Transient, "500", 0},
		"529":      {modeltest.Reply{Status: 529, RetryAfter: "1.5"}, model.Transient, "Overloaded", 1500 * time.Millisecond},
		"overflow": {modeltest.Reply{Overflow: true}, model.Overflow, "400", 0},
		"dropped": {modeltest.Reply{Text: text, Calls: []modeltest.Call{{Name: "read"}}, Drop: true},
			model.Transient, "ended before the reply", 0},
		"stream error": {modeltest.Reply{Text: text, StreamError: true, Error: "oh " + modeltest.Key},
			model.Transient, "during its reply: oh ***", 0},
	}
	eachAPI(t, func(t *testing.T, a api) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				p, s := a.mock(t, c.reply, modeltest.Reply{Text: "a retry would get this"})
				equal(t, failure(t, p, a.request(), c.kind, c.words).RetryAfter, c.wait)
				equal(t, len(s.Requests()), 1)
			})
		}
	})
}

func TestFailuresInTheWordsOfEachService(t *testing.T) {
	cases := map[string]struct {
		answer canned
		kind   model.Kind
		words  string
		wait   time.Duration
	}{
		"no quota": {canned{status: 429, body: `{"error":{"message":"Pay.","code":"insufficient_quota"}}`},
			model.Permanent, "quota", 0},
		"over a minute's all": {canned{status: 429, body: `{"error":{"message":"Request too large for m on tokens per min"}}`},
			model.Overflow, "too large", 0},
		"Gemini's bad key": {canned{status: 400, body: `[{"error":{"message":"API key not valid."}}]`}, model.Permanent, "_API_KEY", 0},
		"Gemini's wait": {canned{status: 429, body: `[{"error":{"message":"Slow.","details":[{"retryDelay": "12s"}]}}]`},
			model.Transient, "Slow", 12 * time.Second},
		"a wait in ms": {canned{status: 503, header: http.Header{"Retry-After-Ms": {"250"}}},
			model.Transient, "Unavailable", 250 * time.Millisecond},
		"an error under 200": {canned{body: `{"error":{"code":502,"message":"Upstream."}}`}, model.Transient, "Upstream", 0},
		"a web page": {canned{header: http.Header{"Content-Type": {"text/html"}}, body: "<html>"},
			model.Permanent, "check the base URL", 0},
		"a bad request, late": {stream(`{"type":"error","error":{"type":"invalid_request_error","message":"No."}}`),
			model.Permanent, "No", 0},
		"a status, late": {stream(`{"type":"error","error":{"code":403,"message":"No."}}`), model.Permanent, "No", 0},
		"an overflow, late": {stream(`{"type":"error","error":{"type":"invalid_request_error","code":"context_length_exceeded"}}`),
			model.Overflow, "context", 0},
		"a garbled event": {stream(`{"type":`), model.Transient, "broken answer", 0},
		"a cut connection": {canned{header: http.Header{"Content-Type": {"text/event-stream"}, "Content-Length": {"99"}},
			body: "data: {}\n\n"}, model.Transient, "EOF", 0},
	}
	eachAPI(t, func(t *testing.T, a api) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				url, _ := serve(t, c.answer)
				equal(t, failure(t, a.connect(url, modeltest.Key, 0), a.request(), c.kind, c.words).RetryAfter, c.wait)
			})
		}
	})
}

func TestRetryAfterAsADate(t *testing.T) {
	p, _ := chatAPI.mock(t, modeltest.Reply{Status: 429, RetryAfter: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)})
	equal(t, failure(t, p, chatAPI.request(), model.Transient).RetryAfter.Round(time.Hour), time.Hour)
}

func TestSilenceEndsARequest(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for _, reply := range []modeltest.Reply{{Text: "half of this is sent", Stall: true}, {Wait: make(chan struct{})}} {
			_, s := a.mock(t, reply)
			failure(t, a.connect(s.URL, modeltest.Key, 100*time.Millisecond), a.request(), model.Transient, "sent nothing for 100ms")
		}
	})
}

func TestCancellingGivesTheCause(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, _ := a.mock(t, modeltest.Reply{Text: "half of this is sent", Stall: true})
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		cause := errors.New("enough")
		if _, err := p.Complete(ctx, a.request(), func(string) { cancel(cause) }); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAServerThatIsNotThere(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		p, s := a.mock(t, modeltest.Reply{})
		complete(t, p, a.request())
		s.Close()
		failure(t, p, a.request(), model.Transient)
		failure(t, a.connect(s.URL, modeltest.Key, 0), a.request(), model.Permanent, "check that the server is running")
	})
}

func TestAKeyStaysPut(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		const key = "not-the-right-key"
		_, s := a.mock(t)
		p := a.connect(s.URL, key, 0)
		failed := failure(t, p, a.request(), model.Permanent, "401", "_API_KEY")
		_, listing := p.Models(t.Context())
		if shown := fmt.Sprintf("%+v %#v %#v %#v", p, p, failed, listing); listing == nil || strings.Contains(shown, key) {
			t.Errorf("got %s", shown)
		}

		elsewhere, reached := serve(t, canned{})
		url, _ := serve(t, canned{status: http.StatusTemporaryRedirect, header: http.Header{"Location": {elsewhere}}})
		failure(t, a.connect(url, key, 0), a.request(), model.Permanent, "redirects are not followed")
		equal(t, len(reached()), 0)
	})
}
