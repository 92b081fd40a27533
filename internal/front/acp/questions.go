package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	sdk "github.com/coder/acp-go-sdk"
)

// person is the editor's user, to whom the MCP servers' questions go in the modes that the editor has declared.
func (s *session) person() *bridge.Person {
	shows := s.server.shows.Load()
	if shows == nil {
		return &bridge.Person{ID: s, Absent: errors.New("the editor does not declare elicitation, so it cannot ask its user")}
	}
	return &bridge.Person{ID: s, Forms: shows.Form != nil, URLs: shows.Url != nil, Ask: s.elicit, OnVisited: s.visited}
}

// elicit passes a question on as JSON, since the SDK's types would put a form's fields in another order.
func (s *session) elicit(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	q, _ := rawjson.Members(params)
	request := q.Without("requestId", "toolCallId").With(map[string]any{"sessionId": s.id, "mode": cmp.Or(q.Text("mode"), "form")})
	answer, err := sdk.SendRequest[rawjson.Object](s.server.conn, ctx, sdk.ClientMethodElicitationCreate, request)
	if failed, ok := errors.AsType[*sdk.RequestError](err); ok {
		return nil, fmt.Errorf("the editor answered %.200q", failed.Message)
	} else if err != nil {
		return nil, err
	}
	if action := answer.Text("action"); action != "accept" && action != "decline" { // ACP allows more actions than MCP has
		return json.RawMessage(`{"action":"cancel"}`), nil
	}
	return rawjson.Must(answer.Without("_meta")), nil
}

func (s *session) visited(id string) {
	done := sdk.CompleteElicitationNotification{ElicitationId: sdk.ElicitationId(id)}
	_ = s.server.conn.SendNotification(context.Background(), sdk.ClientMethodElicitationComplete, done)
}
