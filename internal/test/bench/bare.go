package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// The one tool that every server offers.
const (
	echoName        = "echo"
	echoDescription = "Repeat the text."
)

var echoSchema = json.RawMessage(
	`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"],"additionalProperties":false}`)

// serveBare serves the echo tool over stdio with mcp-go alone: no validation, policy or log.
func serveBare(echo func(ctx context.Context, input []byte) (string, error)) error {
	s := server.NewMCPServer("bare", "1")
	s.AddTool(mcp.NewToolWithRawSchema(echoName, echoDescription, echoSchema),
		func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := echo(ctx, r.Params.RawArguments)
			return mcp.NewToolResultText(text), err
		})
	return server.ServeStdio(s, server.WithWorkerPoolSize(callers))
}

// serveBareGateway passes calls from HTTP to the echo server with mcp-go alone. It checks nothing, and logs nothing.
func serveBareGateway() error {
	upstream, err := mcpclient.NewStdioMCPClient(os.Args[0], nil, "bare-echo")
	if err != nil {
		return err
	}
	defer upstream.Close()
	var handshake mcp.InitializeRequest
	handshake.Params.ProtocolVersion = mcp.LATEST_LEGACY_PROTOCOL_VERSION // as basisd's, and the cheaper one for mcp-go
	if _, err := upstream.Initialize(context.Background(), handshake); err != nil {
		return err
	}
	s := server.NewMCPServer("bare", "1")
	s.AddTool(mcp.NewToolWithRawSchema(echoName, echoDescription, echoSchema), upstream.CallTool)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Serving at http://%s/mcp\n", listener.Addr())
	return http.Serve(listener, server.NewStreamableHTTPServer(s))
}
