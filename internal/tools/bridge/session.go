package bridge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// errForgotten is a request that an HTTP server turned away unread, since it does not know our session.
var errForgotten = child.NotStarted(errors.New("it has forgotten the session"))

// notFound reports a 404 to the request itself. mcp-go has the same error for a 404 to resuming its stream, when it has run.
func notFound(err error) bool {
	return errors.Is(err, transport.ErrSessionTerminated) && strings.HasPrefix(err.Error(), "failed to send request")
}

// forgot reports whether an error shows that the session is gone. Many servers say that with a JSON-RPC error, and
// not the 404 that the protocol asks for. The same words in answer to a ping show that no tool has said them.
func (conn *connection) forgot(err error) bool {
	r, refused := errors.AsType[refusal](err)
	if !refused || !conn.hasSession || !strings.Contains(strings.ToLower(r.Message), "session") {
		return errors.Is(err, errForgotten)
	}
	again, refused := errors.AsType[refusal](conn.ping())
	return refused && again.Message == r.Message
}

// replace ends a forgotten connection, once the other requests have had the time to be turned away too.
func (conn *connection) replace() {
	ctx, cancel := context.WithTimeout(conn.life, probeTimeout)
	defer cancel()
	for {
		conn.mu.Lock()
		inFlight := slices.Collect(maps.Values(conn.exchanges))
		if len(inFlight) == 0 || ctx.Err() != nil {
			conn.lose(errors.New("has forgotten the session"))
			conn.mu.Unlock()
			return
		}
		conn.mu.Unlock()
		select {
		case <-inFlight[0].ended:
		case <-ctx.Done():
		}
	}
}

// use runs send on the current connection, within the server's timeout. has says whether that still has what was asked for.
// A request that was turned away with its session never ran, so it is sent on the next connection.
func (c *Client) use(
	ctx context.Context, has func(*connection) bool, send func(context.Context, *connection) (tool.Result, error),
) (tool.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.server.Timeout, child.TimeoutError(c.server.Timeout))
	defer cancel()
	attempt := func(conn *connection) (tool.Result, error) {
		result, err := send(ctx, conn)
		if err == nil {
			return result, nil
		} else if conn.forgot(err) {
			conn.replace()
			return result, errForgotten
		}
		return conn.failed(ctx, err)
	}
	result, err := c.Call(ctx, has, attempt)
	if errors.Is(err, errForgotten) {
		return c.Call(ctx, has, attempt)
	}
	return result, err
}

// failed makes a result of a server's refusal, and otherwise sees whether the server is still there.
func (conn *connection) failed(ctx context.Context, err error) (tool.Result, error) {
	r, refused := errors.AsType[refusal](err)
	_, overdue := errors.AsType[child.TimeoutError](err)
	switch {
	case refused && r.Code == mcp.URL_ELICITATION_REQUIRED:
		return tool.Errorf("%s: %v: %s", conn.server.Program(), err, conn.askToVisit(ctx, r)), nil
	case refused, errors.Is(err, errUnanswered):
		return tool.Errorf("%s: %v", conn.server.Program(), err), nil
	case errors.Is(err, child.ErrNotStarted): // it was turned away, which says nothing against the connection
	case overdue: // not on a cancellation: a server that does one thing at a time may only be busy
		go conn.checkAlive()
	case ctx.Err() == nil:
		conn.checkAlive() // now, so that the next call waits for a new connection
	}
	return tool.Result{}, err
}

func anyConnection(*connection) bool { return true }
