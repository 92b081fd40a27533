package bridge

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/keeper"
	"github.com/mark3labs/mcp-go/client"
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
	conn, err := c.open(ctx, c.server.Transport)
	if c.server.Transport == "" && errors.Is(err, errNotStreamable) {
		if older, sseErr := c.open(ctx, "sse"); sseErr == nil {
			conn, err = older, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if !conn.hasTools {
		return conn, offer(nil)
	}
	if err := c.list(ctx, conn, offer); err != nil {
		conn.Close()
		return nil, err
	}
	go c.follow(conn, offer)
	return conn, nil
}

var errNotStreamable = errors.New("it refused the handshake with an HTTP 4xx status: check its url and its headers")

func (c *Client) open(ctx context.Context, kind string) (*connection, error) {
	conn := newConnection()
	defer context.AfterFunc(ctx, func() { conn.lose(context.Cause(ctx)) })()
	err := c.dial(conn, kind)
	if err == nil {
		err = conn.handshake(ctx, c.site.Root)
	}
	if err == nil {
		return conn, nil
	}
	defer conn.Close()
	if errors.Is(err, transport.ErrLegacySSEServer) {
		return nil, errNotStreamable
	}
	return nil, conn.explain(err)
}

func (c *Client) dial(conn *connection, kind string) error {
	if c.server.URL == "" {
		p, err := startPipes(c.site, c.Program(), conn.lose)
		if err != nil {
			return err
		}
		conn.endpoint, conn.transport = launch.Endpoint{Secrets: p.process.Secrets}, transport.NewIO(p, p, nil)
		return nil
	}
	return c.dialHTTP(conn, kind)
}

// handshake tries initialize first. Nearly every server takes it, and asking
// the other way round costs five seconds with one that ignores what it does not know.
func (conn *connection) handshake(ctx context.Context, root string) error {
	conn.client = client.NewClient(conn.transport)
	conn.client.OnNotification(conn.notified)
	conn.client.OnConnectionLost(func(error) { conn.lose(errors.New("closed its event stream")) })
	if err := conn.client.Start(conn.life); err != nil {
		return err
	}
	var request mcp.InitializeRequest
	request.Params.ClientInfo, request.Params.ProtocolVersion = identity, mcp.LATEST_LEGACY_PROTOCOL_VERSION
	result, err := conn.client.Initialize(ctx, request)
	if err != nil && conn.life.Err() == nil {
		request.Params.ProtocolVersion = mcp.LATEST_PROTOCOL_VERSION
		result, err = conn.client.Initialize(ctx, request)
	}
	if err != nil {
		return err
	}
	conn.version = result.ProtocolVersion
	conn.hasTools = result.Capabilities.Tools != nil && !reflect.DeepEqual(result.Capabilities.Experimental, Signature(root))
	if conn.hasTools && mcp.IsModernProtocol(conn.version) {
		_, err = conn.client.ListenAsync(conn.life, mcp.SubscriptionFilter{ToolsListChanged: true}, nil)
	}
	return err
}

// follow lists the tools again whenever the server says that they have changed.
func (c *Client) follow(conn *connection, offer keeper.Offer) {
	const rest = 100 * time.Millisecond // against a server that says so without end
	for {
		select {
		case <-conn.Done():
			return
		case <-conn.changed:
		}
		ctx, cancel := context.WithTimeoutCause(conn.life, startTimeout, child.TimeoutError(startTimeout))
		if err := c.list(ctx, conn, offer); err != nil {
			conn.lose(fmt.Errorf("could not list its tools again (%w)", err))
		}
		cancel()
		select {
		case <-conn.Done():
		case <-time.After(rest):
		}
	}
}
