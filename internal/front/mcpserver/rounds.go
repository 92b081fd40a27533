package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxParked bounds the calls that wait for a client to come back with an answer.
	maxParked = 1000
	// parkTimeout is how long one waits, even if it has ended meanwhile: its client should still learn how.
	parkTimeout = 10 * time.Minute
)

// parked is a modern call, where a question is a result and its answer is
// the request sent again. The call itself waits here in between, so the hooks are asked once, it is
// logged once, and the answer can only ever release the very call that the user was shown.
type parked struct {
	request    host.Request
	cancel     context.CancelFunc
	questions  chan openQuestion
	onProgress atomic.Pointer[func(tool.Progress)] // of whichever request now waits on it

	done   chan struct{}
	result tool.Result
	err    error
}

type openQuestion struct {
	question
	answer chan answer
}

type answer struct {
	result json.RawMessage
	err    error
}

// ticket is what a requestState stands for.
type ticket struct {
	call   *parked
	asked  openQuestion
	expiry *time.Timer
}

type inputRequired struct {
	mcp.Result
	Requests map[string]any `json:"inputRequests"`
	State    string         `json:"requestState"`
}

func (c *conn) callInRounds(ctx context.Context, r request, call host.Request, shape shaper) (mcp.ResultMetadata, error) {
	var p *parked
	if r.params.RequestState == "" {
		p = c.park(ctx, r, call)
	} else if p = c.server.resume(call, r.params); p == nil {
		return shape(tool.Errorf("no call like this one is waiting for that answer, which may have come too late; call again"), nil)
	}
	defer context.AfterFunc(ctx, p.cancel)()
	for {
		select {
		case <-p.done:
			return shape(p.result, p.err)
		case q := <-p.questions:
			if state, err := c.server.issue(p, q); err != nil {
				q.answer <- answer{err: err}
			} else {
				p.onProgress.Store(nil)
				requests := map[string]any{q.name: map[string]any{"method": mcp.MethodElicitationCreate, "params": q.params}}
				return &inputRequired{mcp.Result{ResultType: mcp.ResultTypeInputRequired}, requests, state}, nil
			}
		}
	}
}

func (c *conn) park(ctx context.Context, r request, call host.Request) *parked {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &parked{request: call, cancel: cancel, questions: make(chan openQuestion), done: make(chan struct{})}
	p.onProgress.Store(&p.request.OnProgress)
	call.OnProgress = func(step tool.Progress) {
		if report := p.onProgress.Load(); report != nil && *report != nil {
			(*report)(step)
		}
	}
	ctx = c.withQuestions(ctx, r, &call, p.ask)
	go func() {
		defer close(p.done)
		defer cancel()
		p.result, p.err = c.run(ctx, r, call)
	}()
	return p
}

func (p *parked) ask(ctx context.Context, q question) (json.RawMessage, error) {
	for open, waiting := (openQuestion{q, make(chan answer, 1)}), p.questions; ; waiting = nil {
		select {
		case waiting <- open:
		case a := <-open.answer:
			return a.result, a.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// issue returns the requestState with which a client can answer one question.
func (s *Server) issue(p *parked, q openQuestion) (string, error) {
	s.parking.Lock()
	defer s.parking.Unlock()
	if len(s.tickets) >= maxParked {
		return "", errors.New("too many calls are waiting for an answer")
	}
	state := rand.Text()
	s.tickets[state] = &ticket{p, q, time.AfterFunc(parkTimeout, func() {
		if s.spend(state) != nil {
			p.cancel()
		}
	})}
	return state, nil
}

func (s *Server) spend(state string) *ticket {
	s.parking.Lock()
	defer s.parking.Unlock()
	t := s.tickets[state]
	if delete(s.tickets, state); t != nil {
		t.expiry.Stop()
	}
	return t
}

// resume spends a ticket. It returns nil unless the request repeats the call that it was issued for.
func (s *Server) resume(call host.Request, round params) *parked {
	t := s.spend(round.RequestState)
	if t == nil {
		return nil
	}
	first, _ := tool.ParseInput(t.call.request.Input)
	again, err := tool.ParseInput(call.Input)
	if err != nil || call.Tool != t.call.request.Tool || !again.Equal(first) {
		t.asked.answer <- answer{err: errors.New("the client came back with another call")}
		return nil
	}
	t.call.onProgress.Store(&call.OnProgress)
	t.asked.answer <- answer{result: round.InputResponses[t.asked.name]}
	return t.call
}
