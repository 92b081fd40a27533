package main

import (
	"context"
	"encoding/json"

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
