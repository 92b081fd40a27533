package acp_test

import (
	"encoding/json"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	askForm = `mcp__desk__ask {"message":"Which seat?","requestedSchema":{"type":"object","properties":{"row":{},"aisle":{}}}}`
	askPage = `mcp__desk__ask {"mode":"url","message":"Sign in.","url":"https://desk.example/","elicitationId":"in"}`
)

// withDesk returns an editor that declares these modes of elicitation, and its session with a server that asks questions.
func withDesk(t *testing.T, era, modes string) (c *client, session string) {
	c = newBed(t, "").connect()
	c.result(c.start("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"elicitation": json.RawMessage(modes)}}))
	argv := testkit.Command("testserver", era)
	env := []object{{"name": "LIBRARY", "value": "desk"}}
	return c, c.newSession(object{"name": "desk", "command": argv[0], "args": argv[1:], "env": env})
}

func (c *client) sent(method string, skip int) message {
	c.t.Helper()
	return c.await(method, skip, func(m message) bool { return m.Method == method })
}

func TestAServersFormReachesTheEditor(t *testing.T) {
	const accepted = `{"action":"accept","content":{"row":9007199254740993}}`
	for _, era := range []string{"initialize", "modern"} {
		t.Run(era, func(t *testing.T) {
			c, session := withDesk(t, era, `{"form": {}}`)
			for i, step := range []struct{ member, answer, heard string }{
				{"result", accepted, accepted},
				{"result", `{"action":"decline","content":null}`, `{"action":"decline"}`},
				{"result", `{"action":"_later"}`, `{"action":"cancel"}`},
				{"error", `{"code":-32603,"message":"no window"}`, "no window"},
			} {
				prompt := c.say(session, askForm)
				question := c.sent("elicitation/create", i)
				testkit.Contains(t, string(question.Params),
					`"sessionId":"`+session, `"mode":"form"`, `\"desk\" asks: Which seat?`, `{"row":{},"aisle":{}}`)
				c.write(object{"id": question.ID, step.member: json.RawMessage(step.answer)})
				testkit.Contains(t, c.stops(prompt, "end_turn"), step.heard)
			}
			testkit.Contains(t, c.turn(session, askPage), "cannot have a person open a page")

			prompt := c.say(session, askForm)
			question := c.sent("elicitation/create", 4)
			c.cancel(session)
			c.stops(prompt, "cancelled")
			testkit.Contains(t, string(c.sent("$/cancel_request", 0).Params), string(question.ID))
		})
	}
}

func TestTheEditorHearsWhenAPagesBusinessIsDone(t *testing.T) {
	c, session := withDesk(t, "initialize", `{"url": {}}`)
	prompt := c.say(session, askPage, `mcp__desk__send {"method":"notifications/elicitation/complete","params":{"elicitationId":"in"}}`)
	question := c.sent("elicitation/create", 0)
	testkit.Contains(t, string(question.Params), `"url":"https://desk.example/"`, `"elicitationId":"in"`)
	c.write(object{"id": question.ID, "result": object{"action": "accept"}})
	c.stops(prompt, "end_turn")
	equal(t, string(c.sent("elicitation/complete", 0).Params), `{"elicitationId":"in"}`)
}

func TestAnEditorWithNoFormsIsNotAsked(t *testing.T) {
	c, session := withDesk(t, "modern", "null")
	testkit.Contains(t, c.turn(session, askForm), "failed", "the editor does not declare elicitation", "It asked: Which seat?")
}
