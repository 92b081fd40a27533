package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// envelope is as much of a message as the loop needs.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Params  struct {
		RequestID json.RawMessage            `json:"requestId"`
		Name      string                     `json:"name"`
		Arguments json.RawMessage            `json:"arguments"`
		Meta      map[string]json.RawMessage `json:"_meta"`
	} `json:"params"`
}

func (c *stdioConn) dispatch(ctx context.Context, message []byte) {
	var e envelope
	wellFormed := json.Unmarshal(message, &e) == nil && e.Version == mcp.JSONRPC_VERSION // mcp-go answers one that is not
	handle := func(ctx context.Context) any { return c.server.mcp.HandleMessage(ctx, message) }
	switch {
	case e.Method == mcp.MethodNotificationCancelled:
		c.withdraw(string(e.Params.RequestID))
	case e.Method == "" && c.answered(e.ID, message):
	case e.ID == nil || string(e.ID) == "null" || e.Method == "" || e.Method == mcp.MethodInitialize:
		c.send(handle(ctx)) // at once, since what follows depends on it
	case wellFormed && e.Method == mcp.MethodToolsCall && e.Params.Meta[mcp.MetaKeyProtocolVersion] == nil:
		c.start(ctx, string(e.ID), e.Method, func(ctx context.Context) any { return c.call(ctx, &e) })
	default:
		c.start(ctx, string(e.ID), e.Method, handle)
	}
}

// call answers the commonest message from the envelope. mcp-go would decode it
// four more times, which costs more than all of the policy.
func (c *stdioConn) call(ctx context.Context, e *envelope) any {
	var token mcp.ProgressToken
	if raw := e.Params.Meta["progressToken"]; raw != nil && string(raw) != "null" {
		token = raw
	}
	result, unknown := c.server.govern(ctx, c.server.request(ctx, e.Params.Name, e.Params.Arguments, token))
	if unknown != nil {
		return failure(e.ID, mcp.INVALID_PARAMS, unknown.Error())
	}
	return response{Version: mcp.JSONRPC_VERSION, ID: e.ID, Result: &callResult{append([]tool.Content{}, result.Content...), result.Structured, result.IsError}}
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
		return errors.New("this id belongs to a request that is still running")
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
