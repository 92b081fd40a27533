package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/tools/bridge"
)

// conn is one client's connection: a stdio stream, an HTTP session, or a single modern HTTP request.
type conn struct {
	server    *Server
	inFlight  *atomic.Int64   // of all the transport's connections
	open      context.Context // ends when the client can send no more
	hangUp    context.CancelFunc
	changes   *follower // for a client that shook hands
	questions sync.Map  // our requests, by id, to the chan *message that waits for the answer

	mu       sync.Mutex
	client   client
	session  string                             // of its latest call
	requests map[string]context.CancelCauseFunc // in flight, by id
}

func (s *Server) newConn(inFlight *atomic.Int64) *conn {
	c := &conn{server: s, inFlight: inFlight, changes: s.newFollower(), requests: map[string]context.CancelCauseFunc{}}
	c.open, c.hangUp = context.WithCancel(context.Background())
	return c
}

// request is a message that wants a response.
type request struct {
	*message
	client client
	send   sender
}

// errWithdrawn is the cause of a request that its client has cancelled.
var errWithdrawn = fmt.Errorf("%w", context.Canceled)

var errRepeatedID = errors.New("belongs to a request that is still running, so this one was not taken")

// receive takes a client's messages, in their order. For a request it returns the work, which may
// run beside that of others. The response is not wanted if the client has cancelled the request.
func (c *conn) receive(ctx context.Context, m *message, send sender) (work func() (_ *response, wanted bool)) {
	switch {
	case m.isResponse():
		c.answered(m)
	case m.Method == mcp.MethodNotificationCancelled:
		c.withdraw(string(m.params.RequestID))
	case m.isRequest():
		ctx, cancel := context.WithCancelCause(ctx)
		from, err := c.begin(string(m.ID), cancel)
		return func() (*response, bool) {
			defer cancel(nil)
			if errors.Is(err, errRepeatedID) { // under that id, it would say that the running request has failed
				return failure(nil, mcp.INVALID_REQUEST, "the id %.64s %v", m.ID, err), true
			} else if err != nil {
				return failure(m.ID, mcp.INVALID_REQUEST, "%v", err), true
			}
			defer c.end(string(m.ID))
			answer := c.answer(ctx, request{m, from.sending(m), send})
			return answer, !errors.Is(context.Cause(ctx), errWithdrawn)
		}
	}
	return nil
}

func (c *conn) begin(id string, cancel context.CancelCauseFunc) (client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.requests[id] != nil:
		return client{}, errRepeatedID
	case c.inFlight.Add(1) > maxInFlight:
		c.inFlight.Add(-1)
		return client{}, fmt.Errorf("the limit of %d requests at once is reached", maxInFlight)
	}
	c.requests[id] = cancel
	return c.client, nil
}

func (c *conn) end(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.requests, id)
	c.inFlight.Add(-1)
}

func (c *conn) withdraw(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.requests[id]; cancel != nil {
		cancel(errWithdrawn)
	}
}

// method answers one kind of request. An error means that its params are wrong, unless it is [coded].
type method func(*conn, context.Context, request) (mcp.ResultMetadata, error)

// coded is an error with a JSON-RPC code of its own.
type coded struct {
	code int
	error
}

// methodOf returns nil for what mcp-go answers.
func methodOf(m *message) method {
	switch modern := m.modern(); {
	case m.Method == mcp.MethodToolsCall:
		return (*conn).callTool
	case m.Method == mcp.MethodPromptsList:
		return (*conn).listPrompts
	case m.Method == mcp.MethodPromptsGet:
		return (*conn).getPrompt
	case m.Method == mcp.MethodCompletionComplete:
		return (*conn).complete
	case m.Method == mcp.MethodResourcesList:
		return (*conn).listResources
	case m.Method == mcp.MethodResourcesTemplatesList:
		return (*conn).listTemplates
	case m.Method == mcp.MethodResourcesRead:
		return (*conn).readResource
	case m.Method == mcp.MethodResourcesSubscribe && !modern:
		return (*conn).subscribe
	case m.Method == mcp.MethodResourcesUnsubscribe && !modern:
		return (*conn).unsubscribe
	case m.Method == mcp.MethodSubscriptionsListen && modern:
		return (*conn).listen
	}
	return nil
}

// answer is the one route of every request, on either transport and under every revision.
func (c *conn) answer(ctx context.Context, r request) *response {
	handle := methodOf(r.message)
	if handle == nil {
		return c.askLibrary(ctx, r)
	}
	if r.badParams {
		return failure(r.ID, mcp.INVALID_PARAMS, "a value in the params has the wrong type")
	}
	if r.modern() {
		if refusal := r.checkRevision(); refusal != nil {
			return refusal
		}
	}
	result, err := handle(c, ctx, r)
	if err != nil {
		return failure(r.ID, r.codeOf(err), "%v", err)
	}
	if r.modern() {
		result.SetResultType(cmp.Or(result.GetResultType(), mcp.ResultTypeComplete))
		result.EnsureResultMeta().SetServerInfo(c.server.identity)
		if cacheable, ok := result.(mcp.CacheHintSetter); ok { // a copy that a client kept would pass no hook
			cacheable.SetCacheHints(0, mcp.CacheScopePrivate)
		}
	}
	return &response{Version: mcp.JSONRPC_VERSION, ID: r.ID, Result: result}
}

func (r request) codeOf(err error) int {
	code := mcp.INVALID_PARAMS
	if e, ok := errors.AsType[coded](err); ok {
		code = e.code
	} else if errors.Is(err, bridge.ErrNoResource) {
		code = mcp.RESOURCE_NOT_FOUND
	}
	if code == mcp.RESOURCE_NOT_FOUND && r.modern() { // that revision has dropped the code
		return mcp.INVALID_PARAMS
	}
	return code
}

func (c *conn) askLibrary(ctx context.Context, r request) *response {
	switch answer := c.server.library.HandleMessage(context.WithValue(ctx, requestKey{}, r), r.raw).(type) {
	case mcp.JSONRPCResponse:
		if r.Method == mcp.MethodInitialize {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.client = r.client
		}
		return &response{Version: mcp.JSONRPC_VERSION, ID: r.ID, Result: answer.Result}
	case mcp.JSONRPCError:
		return &response{Version: mcp.JSONRPC_VERSION, ID: r.ID, Error: &answer.Error}
	}
	return failure(r.ID, mcp.INVALID_REQUEST, "a request cannot have a result")
}
