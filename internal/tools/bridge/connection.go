package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// probeTimeout is how long a server that is in doubt has to answer a small request.
const probeTimeout = 5 * time.Second

var noParams = json.RawMessage("{}")

// connection is one life of a server. It uses mcp-go's transports but not its client, whose types round numbers and alter schemas.
type connection struct {
	server     *Client
	life       context.Context
	lose       context.CancelCauseFunc // the cause completes the sentence "it …"
	endpoint   launch.Endpoint
	transport  transport.Interface
	version    string
	greeting   greeting
	hasSession bool          // over HTTP
	changed    chan struct{} // its tools have

	mu        sync.Mutex
	lastID    int64
	exchanges map[int64]*exchange
	schemas   map[string]string // of the tools as last listed, by our name
	questions
	subscriptions
}

func (c *Client) newConnection() *connection {
	conn := &connection{server: c, changed: make(chan struct{}, 1), exchanges: map[int64]*exchange{}}
	conn.lastID = rand.Int64N(1 << 30) // so that arguments which a server prints cannot pass for a reply
	conn.open, conn.subscribed = map[string]context.CancelFunc{}, map[string]func(){}
	conn.life, conn.lose = context.WithCancelCause(context.Background())
	return conn
}

func (conn *connection) Done() <-chan struct{} { return conn.life.Done() }
func (conn *connection) Ending() string        { return context.Cause(conn.life).Error() }
func (conn *connection) modern() bool          { return mcp.IsModernProtocol(conn.version) }

func (conn *connection) Close() {
	conn.lose(errors.New("was disconnected"))
	if conn.transport != nil {
		_ = conn.transport.Close()
	}
}

// refusal is a JSON-RPC error: the server is there, and said no.
type refusal struct{ *mcp.JSONRPCErrorDetails }

func (r refusal) Error() string { return fmt.Sprintf("%s (error %d)", r.Message, r.Code) }

// refusedWith reports whether err is a refusal with one of the codes.
func refusedWith(err error, codes ...int) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && slices.Contains(codes, r.Code)
}

// exchange is a request in flight. Its maker fills in the first part, of which only the method is needed.
type exchange struct {
	method         mcp.MCPMethod
	header         http.Header
	person         *Person // behind a call
	onProgress     func(tool.Progress)
	onAcknowledged func()

	id       int64
	progress progress
	ended    chan struct{}
}

// request sends one request, whose params are a compact object.
func (conn *connection) request(ctx context.Context, x *exchange, params json.RawMessage) (_ json.RawMessage, err error) {
	conn.begin(x)
	defer func() { conn.end(x, err) }()
	request := transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(x.id), Method: string(x.method), Params: params, Header: x.header,
	}
	if meta := conn.metaOf(x); meta != nil {
		request.Params = rawjson.With(params, "_meta", meta)
	}
	if conn.modern() {
		request.Header = withHeaders(x.header, mcp.StandardHeaders(conn.version, x.method, params))
	}

	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, callersKey{}, []*exchange{x}))
	defer cancel(nil)
	defer context.AfterFunc(conn.life, func() { cancel(nil) })()
	response, err := conn.transport.SendRequest(ctx, request)
	switch {
	case err == nil && response.Error != nil:
		response.Error.Message = conn.endpoint.Secrets.Quote([]byte(response.Error.Message))
		return nil, refusal{response.Error}
	case err == nil:
		return response.Result, nil
	case conn.life.Err() != nil:
	case ctx.Err() != nil:
		conn.withdraw(x)
		return nil, context.Cause(ctx)
	case errors.Is(err, transport.ErrLegacySSEServer):
		return nil, errNotStreamable
	case notFound(err) && conn.modern(): // its way to say so
		return nil, refusal{&mcp.JSONRPCErrorDetails{Code: mcp.METHOD_NOT_FOUND, Message: "it answered HTTP 404"}}
	case notFound(err) && conn.hasSession:
		return nil, errForgotten
	case notFound(err):
		return nil, errors.New("it answered HTTP 404")
	}
	return nil, conn.explain(err)
}

func (conn *connection) begin(x *exchange) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.lastID++
	x.id, x.ended = conn.lastID, make(chan struct{})
	conn.exchanges[x.id] = x
}

func (conn *connection) end(x *exchange, err error) {
	conn.mu.Lock()
	delete(conn.exchanges, x.id)
	conn.noteEnd(x, err)
	conn.mu.Unlock()
	close(x.ended)
	x.progress.drain()
}

func (conn *connection) metaOf(x *exchange) json.RawMessage {
	var meta json.RawMessage
	if conn.modern() {
		meta = rawjson.Must(map[string]any{
			mcp.MetaKeyProtocolVersion: conn.version, mcp.MetaKeyClientInfo: identity,
			mcp.MetaKeyClientCapabilities: conn.capabilities(x.person),
		})
	}
	switch {
	case x.onProgress == nil:
		return meta
	case meta == nil:
		meta = noParams
	}
	return rawjson.With(meta, "progressToken", strconv.AppendQuote(nil, strconv.FormatInt(x.id, 10)))
}

func withHeaders(header http.Header, more map[string]string) http.Header {
	if header == nil {
		header = http.Header{}
	}
	for name, value := range more {
		header.Set(name, value)
	}
	return header
}

func (conn *connection) notify(ctx context.Context, method mcp.MCPMethod, params map[string]any) error {
	n := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	n.Method, n.Params.AdditionalFields = string(method), params
	if err := conn.transport.SendNotification(ctx, n); err != nil {
		return conn.explain(err)
	}
	return nil
}

// withdraw tells the server that nobody waits for a request any more.
func (conn *connection) withdraw(x *exchange) {
	ctx, cancel := context.WithTimeout(conn.life, time.Second)
	defer cancel()
	_ = conn.notify(ctx, mcp.MethodNotificationCancelled, map[string]any{"requestId": x.id})
}

func (conn *connection) ping() error {
	ctx, cancel := context.WithTimeout(conn.life, probeTimeout)
	defer cancel()
	_, err := conn.request(ctx, &exchange{method: mcp.MethodPing}, noParams)
	return err
}

// checkAlive ends a connection that no longer answers at all, so that it is made anew.
func (conn *connection) checkAlive() {
	err := conn.ping()
	if _, answered := errors.AsType[refusal](err); err != nil && !answered {
		conn.lose(errors.New("stopped answering"))
	}
}
