package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// questionID names our one question among a result's requests for input.
const questionID = "approval"

// maxParked bounds the calls that wait for a client to come back with an answer.
const maxParked = 1000

// parked is a modern call, where a question is a result and its answer is
// the request sent again. The call itself waits here in between, so the hooks are asked once, it is
// logged once, and the answer can only ever release the very call that the user was shown.
type parked struct {
	request    host.Request
	ticket     string
	cancel     context.CancelFunc
	question   chan host.Approval
	answer     chan func() (bool, error)
	onProgress atomic.Pointer[func(tool.Progress)] // of whichever request now waits on it

	done   chan struct{}
	result tool.Result
	err    error
}

func (s *Server) callInRounds(ctx context.Context, run runner, request host.Request, round params) (mcp.ResultMetadata, error) {
	var p *parked
	if round.RequestState == "" {
		p = s.park(ctx, run, request)
	} else if p = s.resume(request, round); p == nil {
		const late = "not run: no call like this one is waiting for that answer, which may have come too late; call again"
		return resultOf(tool.Errorf(late), nil)
	}
	defer context.AfterFunc(ctx, p.cancel)()
	select {
	case <-p.done:
		return resultOf(p.result, p.err)
	case a := <-p.question:
		p.onProgress.Store(nil)
		return server.NewInputRequestBuilder(p.ticket).Elicit(questionID, form(a)).ToolResult(), nil
	}
}

func (s *Server) park(ctx context.Context, run runner, request host.Request) *parked {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &parked{request: request, ticket: rand.Text(), cancel: cancel}
	p.question, p.answer, p.done = make(chan host.Approval, 1), make(chan func() (bool, error), 1), make(chan struct{})
	p.onProgress.Store(&p.request.OnProgress)
	request.OnProgress = func(step tool.Progress) {
		if report := p.onProgress.Load(); report != nil && *report != nil {
			(*report)(step)
		}
	}
	request.Approver = func(ctx context.Context, a host.Approval) (bool, error) { return s.await(ctx, p, a) }
	go func() {
		defer close(p.done)
		defer cancel()
		p.result, p.err = run(ctx, request)
	}()
	return p
}

func (s *Server) await(ctx context.Context, p *parked, a host.Approval) (bool, error) {
	defer s.parkedCount.Add(-1)
	if s.parkedCount.Add(1) > maxParked {
		return false, errors.New("too many calls are waiting for an answer")
	}
	s.parked.Store(p.ticket, p)
	defer s.parked.Delete(p.ticket)
	p.question <- a
	select {
	case read := <-p.answer:
		return read()
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// resume spends a ticket. It returns nil unless the request repeats the call that it was issued for.
func (s *Server) resume(request host.Request, round params) *parked {
	held, ok := s.parked.LoadAndDelete(round.RequestState)
	if !ok {
		return nil
	}
	p := held.(*parked)
	first, _ := tool.ParseInput(p.request.Input)
	again, err := tool.ParseInput(request.Input)
	if err != nil || request.Tool != p.request.Tool || !again.Equal(first) {
		p.answer <- func() (bool, error) { return false, errors.New("the client came back with another call") }
		return nil
	}
	p.onProgress.Store(&request.OnProgress)
	p.answer <- func() (bool, error) { return allowed(round.InputResponses[questionID]) }
	return p
}
