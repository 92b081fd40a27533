package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/mark3labs/mcp-go/mcp"
)

// question is the params of an elicitation/create, and the name that it has among a modern result's requests for input.
type question struct {
	name   string
	params any
}

// asker puts a question to a client's user, and returns the result of the elicitation.
type asker func(context.Context, question) (json.RawMessage, error)

// withQuestions has a call's questions put to the client's user: the hooks' by its approver, and a server's by the context.
func (c *conn) withQuestions(ctx context.Context, r request, call *host.Request, ask asker) context.Context {
	if r.client.showsForms() && !c.server.NoQuestions {
		call.Approver = func(ctx context.Context, a host.Approval) (bool, error) {
			answer, err := ask(ctx, question{"approval", form(a)})
			if err != nil {
				return false, err
			}
			return allowed(answer)
		}
	}
	person := &bridge.Person{ID: c, Forms: r.client.showsForms(), URLs: r.client.Elicitation.URL != nil}
	person.Ask = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
		return ask(ctx, question{"server", params})
	}
	if !r.modern() { // the newest revision has no such notification
		person.OnVisited = func(id string) {
			c.changes.add(notice{string(mcp.MethodNotificationElicitationComplete), "elicitationId", id})
		}
	}
	return bridge.WithPerson(ctx, person)
}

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
func (c *conn) ask(ctx context.Context, q question, send sender) (json.RawMessage, error) {
	id, answers := rawjson.Must(rand.Text()), make(chan *message, 1)
	c.questions.Store(string(id), answers)
	defer c.questions.Delete(string(id))
	send(outgoing{mcp.JSONRPC_VERSION, id, string(mcp.MethodElicitationCreate), q.params})
	select {
	case answer := <-answers:
		var refusal *mcp.JSONRPCErrorDetails
		if _ = json.Unmarshal(answer.Error, &refusal); refusal != nil {
			return nil, fmt.Errorf("the client could not ask: %.200s", refusal.Message)
		}
		return answer.Result, nil
	case <-c.open.Done():
		return nil, errors.New("the client has gone")
	case <-ctx.Done():
		send.notify(string(mcp.MethodNotificationCancelled), map[string]any{"requestId": id})
		return nil, ctx.Err()
	}
}

// answered hands a response to the question that it answers, if there is one.
func (c *conn) answered(m *message) {
	if answers, ok := c.questions.LoadAndDelete(string(m.ID)); ok {
		answers.(chan *message) <- m
	}
}
