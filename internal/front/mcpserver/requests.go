package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
)

func (c *stdioConn) dispatch(ctx context.Context, message []byte) {
	var e envelope
	wellFormed := json.Unmarshal(message, &e) == nil // mcp-go answers one that is not
	handle := func(ctx context.Context) any { return c.server.mcp.HandleMessage(ctx, message) }
	switch {
	case e.Method == mcp.MethodNotificationCancelled:
		c.withdraw(string(e.Params.RequestID))
	case e.Method == "" && c.answered(e.ID, message):
	case !e.isRequest() || e.Method == mcp.MethodInitialize:
		c.send(handle(ctx)) // at once, since what follows depends on it
	case wellFormed && e.plainCall():
		c.start(ctx, string(e.ID), e.Method, func(ctx context.Context) any { return c.server.answer(ctx, &e) })
	default:
		c.start(ctx, string(e.ID), e.Method, handle)
	}
}

func (c *stdioConn) start(ctx context.Context, id string, method mcp.MCPMethod, handle func(context.Context) any) {
	callCtx, cancel := context.WithCancel(ctx)
	r := &request{method: method, cancel: cancel}
	if err := c.admit(id, r); err != nil {
		cancel()
		c.send(failure(json.RawMessage(id), mcp.INVALID_REQUEST, err.Error()))
		return
	}
	job := func() {
		defer c.running.Done()
		defer cancel()
		answer := handle(callCtx)
		c.mu.Lock()
		delete(c.requests, id)
		withdrawn := r.withdrawn
		c.mu.Unlock()
		if !withdrawn {
			c.send(answer)
		}
	}
	select {
	case c.idle <- job:
	default:
		go c.work(ctx, job)
	}
}

// work may stay for further jobs, because growing a new goroutine's stack costs a tenth of a call.
func (c *stdioConn) work(ctx context.Context, job func()) {
	defer c.workers.Add(-1)
	for stays := c.workers.Add(1) <= keptWorkers; ; {
		if job(); !stays {
			return
		}
		select {
		case job = <-c.idle:
		case <-ctx.Done():
			return
		}
	}
}

func (c *stdioConn) admit(id string, r *request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return errors.New("the server is shutting down")
	case c.requests[id] != nil:
		return errIDInUse
	case len(c.requests) >= maxInFlight:
		return fmt.Errorf("the limit of %d requests at once is reached", maxInFlight)
	}
	c.requests[id] = r
	c.running.Add(1)
	return nil
}

func (c *stdioConn) withdraw(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.requests[id]; r != nil {
		r.withdrawn = true
		r.cancel()
	}
}

// stopAccepting also ends the subscriptions, which would never end by themselves.
func (c *stdioConn) stopAccepting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	close(c.inputEnded)
	for _, r := range c.requests {
		if r.method == mcp.MethodSubscriptionsListen {
			r.cancel()
		}
	}
}
