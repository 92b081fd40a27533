package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// RequestElicitation puts a question to the client over stdio, and waits for its answer.
func (c *stdioConn) RequestElicitation(ctx context.Context, r mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	id, answers := rawjson.Must(rand.Text()), make(chan []byte, 1)
	c.questions.Store(string(id), answers)
	defer c.questions.Delete(string(id))
	c.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "method": r.Method, "params": r.Params})

	var answer struct {
		Result *mcp.ElicitationResult
		Error  *mcp.JSONRPCErrorDetails
	}
	select {
	case message := <-answers:
		if err := json.Unmarshal(message, &answer); err != nil {
			return nil, fmt.Errorf("the client's answer is malformed: %w", err)
		}
	case <-c.inputEnded:
		return nil, errors.New("the client has gone")
	case <-ctx.Done():
		c.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": mcp.MethodNotificationCancelled, "params": map[string]any{"requestId": id}})
		return nil, ctx.Err()
	}
	if answer.Error != nil {
		return nil, fmt.Errorf("the client could not ask: %.200s", answer.Error.Message)
	}
	return answer.Result, nil
}

// answered hands a message to the question that it answers, if there is one.
func (c *stdioConn) answered(id json.RawMessage, message []byte) bool {
	answers, ok := c.questions.LoadAndDelete(string(id))
	if ok {
		answers.(chan []byte) <- message
	}
	return ok
}
