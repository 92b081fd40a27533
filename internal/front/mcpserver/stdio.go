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
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxInFlight bounds the requests of one client that run at once.
	maxInFlight = 1000
	// keptWorkers is how many goroutines wait for that client's next requests.
	keptWorkers = 32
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
	c.notifications, c.inputEnded = make(chan mcp.JSONRPCNotification, 64), make(chan struct{})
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
	workers atomic.Int32
	running sync.WaitGroup

	questions  sync.Map // our requests, by id, to the chan []byte that waits for the answer
	inputEnded chan struct{}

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

	// Once it is acknowledged as a subscription:
	subscription map[string]any  // the _meta of its notifications
	wants        map[string]bool // their methods
}

func (c *stdioConn) read(ctx context.Context, in io.Reader) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := readLine(lines)
		if tooLong, ok := errors.AsType[*tooLongError](err); ok {
			c.send(failure(tooLong.id, mcp.INVALID_REQUEST, tooLong.Error()))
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
