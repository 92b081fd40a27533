package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// The form has a box to tick, because some clients accept an empty form without showing it.
func form(a host.Approval) mcp.ElicitationParams {
	allow := map[string]any{"type": "boolean", "title": "Allow this call", "default": false}
	return mcp.ElicitationParams{
		Message:         a.String(),
		RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"allow": allow}, "required": []string{"allow"}},
	}
}

// allowed reads the answer to a form.
func allowed(answer json.RawMessage) (bool, error) {
	var r mcp.ElicitationResult
	if err := json.Unmarshal(answer, &r); err != nil {
		return false, fmt.Errorf("the client's answer is malformed: %w", err)
	}
	if r.Action != mcp.ElicitationResponseActionAccept && r.Action != mcp.ElicitationResponseActionDecline {
		return false, errors.New("the question was dismissed without an answer")
	}
	content, _ := r.Content.(map[string]any)
	return r.Action == mcp.ElicitationResponseActionAccept && content["allow"] == true, nil
}

// ask puts a question to a client that shook hands, which takes a request in the middle of a call.
func (c *conn) ask(ctx context.Context, a host.Approval, send sender) (bool, error) {
	id, answers := rawjson.Must(rand.Text()), make(chan *message, 1)
	c.questions.Store(string(id), answers)
	defer c.questions.Delete(string(id))
	send(outgoing{mcp.JSONRPC_VERSION, id, string(mcp.MethodElicitationCreate), form(a)})
	select {
	case answer := <-answers:
		var refusal *mcp.JSONRPCErrorDetails
		if _ = json.Unmarshal(answer.Error, &refusal); refusal != nil {
			return false, fmt.Errorf("the client could not ask: %.200s", refusal.Message)
		}
		return allowed(answer.Result)
	case <-c.open.Done():
		return false, errors.New("the client has gone")
	case <-ctx.Done():
		send.notify(string(mcp.MethodNotificationCancelled), map[string]any{"requestId": id})
		return false, ctx.Err()
	}
}

// answered hands a response to the question that it answers, if there is one.
func (c *conn) answered(m *message) {
	if answers, ok := c.questions.LoadAndDelete(string(m.ID)); ok {
		answers.(chan *message) <- m
	}
}
