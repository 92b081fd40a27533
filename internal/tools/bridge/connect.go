package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// startTimeout bounds a connection's start, which for npx can include a download.
var startTimeout = time.Minute

var identity = mcp.Implementation{Name: "basisd", Version: "1"}

// connect begins one life of the server, and offers its tools.
func (c *Client) connect(ctx context.Context, offer keeper.Offer) (*connection, error) {
	if err := c.unusable(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, child.TimeoutError(startTimeout))
	defer cancel()
	conn, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	if conn.modern() {
		go conn.listenForChanges()
	}
	again := c.latest.Swap(conn) != nil
	if err := c.list(ctx, conn, offer); err != nil {
		conn.Close()
		return nil, err
	}
	go c.follow(conn, offer)
	go conn.resubscribe()
	if again {
		conn.othersChanged()
	}
	return conn, nil
}

var errNotStreamable = errors.New("it refused the handshake with an HTTP 4xx status: check its url and its headers")

// open falls back to SSE for an entry that names no transport. Of that attempt's errors, only a demand for a login says more.
func (c *Client) open(ctx context.Context) (*connection, error) {
	conn, err := c.openOver(ctx, c.server.Transport)
	if c.server.Transport == "" && errors.Is(err, errNotStreamable) {
		older, sseErr := c.openOver(ctx, "sse")
		if _, wantsLogin := errors.AsType[unauthorized](sseErr); sseErr == nil || wantsLogin {
			return older, sseErr
		}
	}
	return conn, err
}

func (c *Client) openOver(ctx context.Context, kind string) (*connection, error) {
	conn := c.newConnection()
	defer context.AfterFunc(ctx, func() { conn.lose(context.Cause(ctx)) })()
	err := c.dial(conn, kind)
	if err == nil {
		err = conn.start()
	}
	if err == nil {
		err = conn.handshake(ctx)
	}
	if err == nil {
		return conn, nil
	}
	defer conn.Close()
	if conn.life.Err() != nil {
		return nil, errors.New("it " + conn.Ending())
	}
	return nil, err
}

func (c *Client) dial(conn *connection, kind string) error {
	if c.server.URL != "" {
		return c.dialHTTP(conn, kind)
	}
	p, err := startPipes(c.site, c.Program(), conn.lose)
	if err == nil {
		p.noteCallers = conn.noteCallers
		conn.endpoint, conn.transport = launch.Endpoint{Secrets: p.process.Secrets}, p
	}
	return err
}

func (conn *connection) start() error {
	conn.transport.SetNotificationHandler(conn.notified)
	if both, ok := conn.transport.(transport.BidirectionalInterface); ok {
		both.SetRequestHandler(conn.requested)
	}
	if sse, ok := conn.transport.(*transport.SSE); ok {
		sse.SetConnectionLostHandler(func(error) { conn.lose(errors.New("closed its event stream")) })
	}
	if err := conn.transport.Start(conn.life); err != nil {
		return conn.explain(err)
	}
	return nil
}

// greeting is what a server says of itself, in either kind of handshake.
type greeting struct {
	Version      string   `json:"protocolVersion"`
	Supported    []string `json:"supportedVersions"`
	Instructions string   `json:"instructions"`
	Capabilities struct {
		Tools     *struct{} `json:"tools"`
		Prompts   *struct{} `json:"prompts"`
		Resources *struct {
			Subscribe bool `json:"subscribe"`
		} `json:"resources"`
		Experimental map[string]any `json:"experimental"`
	} `json:"capabilities"`
}

// handshake tries initialize first. Nearly every server takes it, and asking
// the other way round costs five seconds with one that ignores what it does not know.
func (conn *connection) handshake(ctx context.Context) error {
	err := conn.initialize(ctx)
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, errNotStreamable) {
		if conn.discover(ctx) == nil {
			err = nil
		}
	}
	if reflect.DeepEqual(conn.greeting.Capabilities.Experimental, Signature(conn.server.site.Root)) {
		conn.greeting = greeting{} // it is this very workspace
	}
	return err
}

func (conn *connection) initialize(ctx context.Context) error {
	// Whether a call has a person behind it is known only when it is made, and a server decides now which tools it has.
	params := map[string]any{
		"protocolVersion": mcp.LATEST_LEGACY_PROTOCOL_VERSION, "clientInfo": identity,
		"capabilities": conn.capabilities(&Person{Forms: true, URLs: true}),
	}
	if err := conn.greet(ctx, mcp.MethodInitialize, rawjson.Must(params)); err != nil {
		return err
	}
	if v := conn.greeting.Version; !mcp.IsValidProtocolVersion(v) || mcp.IsModernProtocol(v) {
		return fmt.Errorf("it speaks MCP %.32q, and basisd speaks %v", v, mcp.ValidProtocolVersions)
	}
	conn.speak(conn.greeting.Version)
	conn.hasSession = conn.transport.GetSessionId() != ""
	return conn.notify(ctx, mcp.MethodNotificationInitialized, nil)
}

func (conn *connection) discover(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn.speak(mcp.LATEST_PROTOCOL_VERSION)
	err := conn.greet(ctx, mcp.MethodServerDiscover, noParams)
	if err == nil && !slices.Contains(conn.greeting.Supported, conn.version) {
		return errors.New("it does not speak the newest revision")
	}
	return err
}

func (conn *connection) greet(ctx context.Context, method mcp.MCPMethod, params json.RawMessage) error {
	raw, err := conn.request(ctx, &exchange{method: method}, params)
	if err != nil {
		return err
	}
	if err := decode(raw, &conn.greeting); err != nil {
		return fmt.Errorf("its handshake is malformed: %w", err)
	}
	return nil
}

func (conn *connection) speak(version string) {
	conn.version = version
	if web, ok := conn.transport.(transport.HTTPConnection); ok {
		web.SetProtocolVersion(version)
	}
}
