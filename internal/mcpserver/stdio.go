package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxInFlight bounds the requests of one client that run at once.
	maxInFlight = 1000
	// lastCalls is how long calls may go on once the client has closed its end.
	lastCalls = 5 * time.Second
	// lastAnswers is how long cancelled calls have to answer a client that may have stopped reading.
	lastAnswers = 2 * time.Second
)

// ServeStdio serves one client, a message to a line, until in or ctx ends.
//
// It stands in for mcp-go's own stdio loop, which reads lines without a
// bound, drops the calls in flight when its input ends, and can send a call's progress after its result.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &stdioConn{server: s, out: out, fail: stop, idle: make(chan func()), requests: map[string]*request{}}
	c.notifications = make(chan mcp.JSONRPCNotification, 64)
	if err := s.mcp.RegisterSession(ctx, c); err != nil {
		return err
	}
	defer s.mcp.UnregisterSession(ctx, c.SessionID())
	ctx = s.mcp.WithContext(ctx, c)
	go c.forward(ctx)

	ended := make(chan error, 1)
	go func() { ended <- c.read(ctx, in) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	c.stopAccepting()
	finished := make(chan struct{})
	go func() {
		c.running.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	case <-time.After(lastCalls):
		stop(fmt.Errorf("cancelled, %s after the client closed its end", lastCalls))
	}
	select {
	case <-finished:
	case <-time.After(lastAnswers):
	}
	return err
}

// stdioConn is one client's connection.
type stdioConn struct {
	session
	server  *Server
	fail    func(error)
	idle    chan func() // workers that wait for a request
	running sync.WaitGroup

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	requests map[string]*request // in flight, by id
	closed   bool
}

type request struct {
	method    mcp.MCPMethod
	cancel    context.CancelFunc
	withdrawn bool // by the client, which then expects no answer

	subscription map[string]any // the _meta of its notifications, once it is acknowledged as one
}

func (c *stdioConn) read(ctx context.Context, in io.Reader) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := readLine(lines)
		if tooLong, ok := errors.AsType[*tooLongError](err); ok {
			c.refuse(tooLong.id, tooLong.Error())
			continue
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			c.dispatch(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (c *stdioConn) dispatch(ctx context.Context, message []byte) {
	var head struct {
		ID     json.RawMessage `json:"id"`
		Method mcp.MCPMethod   `json:"method"`
	}
	_ = json.Unmarshal(message, &head) // mcp-go answers a malformed message
	switch {
	case head.Method == mcp.MethodNotificationCancelled:
		c.withdraw(message)
	case head.ID == nil || head.Method == "" || head.Method == mcp.MethodInitialize:
		c.send(c.server.mcp.HandleMessage(ctx, message)) // at once, since what follows depends on it
	default:
		c.start(ctx, string(head.ID), head.Method, message)
	}
}

func (c *stdioConn) start(ctx context.Context, id string, method mcp.MCPMethod, message []byte) {
	callCtx, cancel := context.WithCancel(ctx)
	r := &request{method: method, cancel: cancel}
	if err := c.admit(id, r); err != nil {
		cancel()
		c.refuse(json.RawMessage(id), err.Error())
		return
	}
	job := func() {
		defer c.running.Done()
		defer cancel()
		response := c.server.mcp.HandleMessage(callCtx, message)
		c.mu.Lock()
		delete(c.requests, id)
		withdrawn := r.withdrawn
		c.mu.Unlock()
		if !withdrawn {
			c.send(response)
		}
	}
	select {
	case c.idle <- job:
	default:
		go c.work(ctx, job)
	}
}

// work stays for further jobs, because growing a new goroutine's stack costs a tenth of a call.
func (c *stdioConn) work(ctx context.Context, job func()) {
	for {
		job()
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

func (c *stdioConn) withdraw(message []byte) {
	var n struct {
		Params struct {
			ID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	_ = json.Unmarshal(message, &n)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.requests[string(n.Params.ID)]; r != nil {
		r.withdrawn = true
		r.cancel()
	}
}

// stopAccepting also ends the subscriptions, which would never end by themselves.
func (c *stdioConn) stopAccepting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, r := range c.requests {
		if r.method == mcp.MethodSubscriptionsListen {
			r.cancel()
		}
	}
}

// forward sends what mcp-go queues. Since the revision of 2026-07-28, a change
// goes once to each open subscription, and carries that subscription's id.
func (c *stdioConn) forward(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-c.notifications:
			switch {
			case n.Method == mcp.MethodNotificationSubscriptionsAcknowledged:
				c.subscribe(n.Params.Meta)
				c.send(n)
			case c.ProtocolVersion() != "":
				c.send(n)
			default:
				for _, n.Params.Meta = range c.subscriptions() {
					c.send(n)
				}
			}
		}
	}
}

func (c *stdioConn) subscribe(meta map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.requests[string(rawjson.Must(meta[mcp.MetaKeySubscriptionID]))]; r != nil {
		r.subscription = meta
	}
}

func (c *stdioConn) subscriptions() (open []map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.requests {
		if r.subscription != nil && !r.withdrawn {
			open = append(open, r.subscription)
		}
	}
	return open
}

func (c *stdioConn) refuse(id json.RawMessage, why string) {
	c.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "error": map[string]any{"code": mcp.INVALID_REQUEST, "message": why}})
}

func (c *stdioConn) send(message any) {
	line, err := json.Marshal(message)
	if message == nil || err != nil { // only a progress figure such as NaN fails to encode
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		c.fail(err)
	}
}
