package modeltest

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Key is the only API key that a Server accepts.
const Key = "dummy-key"

// A Server speaks every API on a loopback port.
type Server struct {
	// URL is the base URL for Anthropic's clients. OpenAI's take URL + "/v1".
	URL string

	script   Script
	record   bool
	listener *httptest.Server
	cancel   context.CancelFunc
	signed   signedCalls
	cache    cache

	mu       sync.Mutex
	requests []Request
	refusals []string
}

// A dialect is what differs between the APIs.
type dialect interface {
	admit(http.Header) *fault
	list(*http.Request) (object, *fault)
	parse(body []byte, signed *signedCalls) (*prompt, *fault)
	whole(answer) object
	events(answer) []event
	overflow(model) *fault
	errorBody(*fault) object
	errorEvent(message string) event
}

// A prompt is a request that passed every check.
type prompt struct {
	Request
	model       model
	segments    []segment
	stream      bool
	streamUsage bool
}

// An answer is a reply with nothing left to make up.
type answer struct {
	Reply
	id                    string
	prompt                *prompt
	cacheRead, cacheWrite int // parts of InputTokens
}

// Start serves script until Close.
func Start(script Script) *Server { return start(script, true) }

// StartUnrecorded is Start for benchmarks: the server keeps no requests.
func StartUnrecorded(script Script) *Server { return start(script, false) }

func start(script Script, record bool) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{script: script, record: record, cancel: cancel}
	s.listener = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.listener.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.listener.Start()
	s.URL = s.listener.URL
	return s
}

// Close stops the server, and ends the replies that wait or stall.
func (s *Server) Close() {
	s.cancel()
	s.listener.CloseClientConnections()
	s.listener.Close()
}

// Requests returns the requests that reached the script, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refusals returns why each refused request was refused. A failure that the
// script asked for is not one.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var d dialect = openai{}
	switch path := r.URL.Path; {
	case path == "/v1/responses":
		d = responses{}
	case path == "/v1/messages", path != "/v1/chat/completions" && r.Header.Get("Anthropic-Version") != "":
		d = anthropic{}
	}
	if f := s.route(w, r, d); f != nil {
		s.mu.Lock()
		s.refusals = append(s.refusals, f.message)
		s.mu.Unlock()
		writeJSON(w, f.status, d.errorBody(f))
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request, d dialect) *fault {
	if f := d.admit(r.Header); f != nil {
		return f
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/messages", "POST /v1/chat/completions", "POST /v1/responses":
		return s.complete(w, r, d)
	case "GET /v1/models":
		page, f := d.list(r)
		if f == nil {
			writeJSON(w, http.StatusOK, page)
		}
		return f
	}
	return &fault{status: http.StatusNotFound, message: "Invalid URL (" + r.Method + " " + r.URL.Path + ")"}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request, d dialect) *fault {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // the client left, which is no refusal
	}
	p, f := d.parse(body, &s.signed)
	if f != nil {
		return f
	}
	if s.record {
		s.mu.Lock()
		s.requests = append(s.requests, p.Request)
		s.mu.Unlock()
	}
	reply := s.script(p.Request)
	if reply.exhausted {
		return invalid("the script has no reply left")
	}
	s.respond(r.Context(), w, d, p, reply)
	return nil
}

func (s *Server) respond(ctx context.Context, w http.ResponseWriter, d dialect, p *prompt, reply Reply) {
	if reply.Wait != nil {
		select {
		case <-reply.Wait:
		case <-ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	switch {
	case reply.Overflow:
		writeJSON(w, http.StatusBadRequest, d.errorBody(d.overflow(p.model)))
	case reply.Status != 0 && reply.Status != http.StatusOK:
		message := cmp.Or(reply.Error, http.StatusText(reply.Status), "Overloaded")
		writeJSON(w, reply.Status, d.errorBody(&fault{status: reply.Status, message: message}))
	case p.stream:
		writeStream(ctx, w, d, s.answer(p, reply))
	default:
		writeWhole(ctx, w, d, s.answer(p, reply))
	}
}

// answer makes up the ids and counts that reply leaves out.
func (s *Server) answer(p *prompt, reply Reply) answer {
	a := answer{Reply: reply, id: rand.Text(), prompt: p}
	a.Calls = slices.Clone(a.Calls)
	size := len(a.Text) + len(a.Reasoning)
	for i, c := range a.Calls {
		a.Calls[i].ID = cmp.Or(c.ID, callPrefix[p.API]+rand.Text())
		size += len(c.Name) + len(c.Arguments)
	}
	s.signed.remember(p.API, p.Model, a.Calls, a.Reasoning)
	a.OutputTokens = cmp.Or(a.OutputTokens, tokens(size))
	total, read, written := s.cache.use(p.Model, p.segments)
	if a.InputTokens == 0 {
		a.InputTokens, a.cacheRead, a.cacheWrite = total, read, written
	}
	return a
}

var callPrefix = map[string]string{Anthropic: "toolu_", OpenAI: "call_", Responses: "call_"}
