package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/text/lines"
)

const (
	// lastCalls is how long calls may go on once the client has closed its end.
	lastCalls = 5 * time.Second
	// lastAnswers is how long cancelled calls have to answer a client that may have stopped reading.
	lastAnswers = 2 * time.Second
)

// stdio is a connection on a pair of streams.
type stdio struct {
	*conn
	fail    func(error)
	writing sync.Mutex
	out     io.Writer

	starting sync.Mutex // so that no request starts once the wait for them has begun
	running  sync.WaitGroup
}

// ServeStdio serves one client, a message to a line, until in or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &stdio{conn: s.newConn(new(atomic.Int64)), fail: stop, out: out}
	go c.follow(ctx, c.changes, func(n notice) {
		if c.shookHands() {
			sender(c.send).notify(n.method, n.params(nil))
		}
	})

	ended := make(chan error, 1)
	go func() { ended <- c.read(ctx, in) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	finished := c.finish()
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

func (c *stdio) read(ctx context.Context, in io.Reader) error {
	for messages := lines.NewReader(in, maxMessage); ; {
		switch line, err := messages.Next(); {
		case err == nil:
			c.take(ctx, line)
		case errors.Is(err, lines.ErrTooLong):
			c.send(failure(lines.RequestID(messages.Skip()), mcp.INVALID_REQUEST, "%v", errTooLarge))
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}

func (c *stdio) take(ctx context.Context, line []byte) {
	m, refusal := decode(line)
	if refusal != nil {
		c.send(refusal)
		return
	}
	work := c.receive(ctx, m, c.send)
	respond := func() {
		if answer, wanted := work(); wanted {
			c.send(answer)
		}
	}
	switch {
	case work == nil:
	case m.Method == mcp.MethodInitialize: // what follows depends on it
		respond()
	default:
		c.starting.Lock()
		defer c.starting.Unlock()
		if c.open.Err() == nil {
			c.running.Go(respond)
		} else {
			go c.send(failure(m.ID, mcp.INVALID_REQUEST, "the server is shutting down"))
		}
	}
}

// finish takes no more requests. The channel is closed when those in flight are answered.
func (c *stdio) finish() <-chan struct{} {
	c.starting.Lock()
	defer c.starting.Unlock()
	c.hangUp()
	finished := make(chan struct{})
	go func() {
		c.running.Wait()
		close(finished)
	}()
	return finished
}

func (c *stdio) send(message any) {
	line := encode(message)
	if line == nil {
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := line.write(c.out); err != nil {
		c.fail(err)
	}
}
