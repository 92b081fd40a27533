package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// probeTimeout is how long a server that is in doubt has to answer a small request.
const probeTimeout = 5 * time.Second

// connection is one life of a server. mcp-go's client does the handshake;
// tools go straight to its transport, because the client's types round numbers and alter schemas.
type connection struct {
	life      context.Context
	lose      context.CancelCauseFunc // the cause completes the sentence "it …"
	endpoint  launch.Endpoint
	transport transport.Interface
	client    *client.Client
	version   string
	hasTools  bool
	changed   chan struct{}

	lastID    atomic.Int64
	listeners sync.Map                          // progress token to chan tool.Progress
	schemas   atomic.Pointer[map[string]string] // of the tools as last listed, by our name
}

func newConnection() *connection {
	conn := &connection{changed: make(chan struct{}, 1)}
	conn.life, conn.lose = context.WithCancelCause(context.Background())
	conn.lastID.Store(100) // clear of the handshake's
	conn.schemas.Store(&map[string]string{})
	return conn
}

func (conn *connection) Done() <-chan struct{} { return conn.life.Done() }
func (conn *connection) Ending() string        { return context.Cause(conn.life).Error() }

func (conn *connection) Close() {
	conn.lose(errors.New("was disconnected"))
	if conn.client != nil {
		_ = conn.client.Close()
	}
}

// refusal is a JSON-RPC error: the server is there, and said no.
type refusal struct{ *mcp.JSONRPCErrorDetails }

func (r refusal) Error() string { return fmt.Sprintf("%s (error %d)", r.Message, r.Code) }

// request sends one request. header and onProgress may be nil.
func (conn *connection) request(
	ctx context.Context, method mcp.MCPMethod, params map[string]any, header http.Header, onProgress func(tool.Progress),
) (json.RawMessage, error) {
	id, meta := conn.lastID.Add(1), map[string]any{}
	if onProgress != nil {
		token, stop := conn.listen(id, onProgress)
		defer stop()
		meta["progressToken"] = token
	}
	if mcp.IsModernProtocol(conn.version) {
		meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientInfo] = conn.version, identity
		meta[mcp.MetaKeyClientCapabilities] = struct{}{}
		header = withHeaders(header, mcp.StandardHeaders(conn.version, method, rawjson.Must(map[string]any{"name": params["name"]})))
	}
	if len(meta) > 0 {
		params["_meta"] = meta
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(conn.life, func() { cancel(nil) })()
	response, err := conn.transport.SendRequest(ctx, transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: string(method), Params: params, Header: header,
	})
	switch {
	case err == nil && response.Error != nil:
		response.Error.Message = conn.endpoint.Secrets.Quote([]byte(response.Error.Message))
		return nil, refusal{response.Error}
	case err == nil:
		return response.Result, nil
	case ctx.Err() != nil && conn.life.Err() == nil:
		conn.withdraw(id)
		return nil, context.Cause(ctx)
	}
	return nil, conn.explain(err)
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

// withdraw tells the server that nobody waits for a request any more.
func (conn *connection) withdraw(id int64) {
	n := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	n.Method, n.Params.AdditionalFields = string(mcp.MethodNotificationCancelled), map[string]any{"requestId": id}
	ctx, cancel := context.WithTimeout(conn.life, time.Second)
	defer cancel()
	_ = conn.transport.SendNotification(ctx, n)
}

// checkAlive ends a connection that no longer answers at all, so that it is made anew.
func (conn *connection) checkAlive() {
	ctx, cancel := context.WithTimeout(conn.life, probeTimeout)
	defer cancel()
	_, err := conn.request(ctx, mcp.MethodPing, map[string]any{}, nil, nil)
	if _, answered := errors.AsType[refusal](err); err != nil && !answered {
		conn.lose(errors.New("stopped answering"))
	}
}
