package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

func library(era string) string {
	return `-- .mcp.json --
{"mcpServers": {"s": {"command": "$SELF", "args": ["testserver", "` + era + `"], "env": {"LIBRARY": "s"}}}}
`
}

// acrossEras joins each kind of client to a server of each era.
func acrossEras(t *testing.T, test func(*testing.T, wire, *host.Workspace)) {
	for _, era := range []string{"initialize", "modern"} {
		t.Run(era, func(t *testing.T) {
			onEveryWire(t, func(t *testing.T, w wire) { test(t, w, newSite(t).started(library(era))) })
		})
	}
}

const (
	colour = `{"message":"Which?","requestedSchema":{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}}}}`
	page   = `{"mode":"url","message":"Sign in.","url":"https://login.example/1"}`
	green  = `{"action":"accept","content":{"z":"green"}}`
)

// reply answers the question in a message about a call.
func (c *client) reply(message, tool, input, answer string) {
	var m struct {
		ID     json.RawMessage
		Result struct {
			RequestState  string
			InputRequests map[string]any
		}
	}
	must(c.t, json.Unmarshal([]byte(message), &m))
	if !c.modern {
		c.answer(string(m.ID), "", answer)
	}
	for name := range m.Result.InputRequests {
		c.send(fmt.Sprintf(`{"id":2,"method":"tools/call","params":{"name":%q,"arguments":%s,"requestState":%q,"inputResponses":{%q:%s}}}`,
			tool, input, m.Result.RequestState, name, answer))
	}
}

func TestAServersQuestionReachesItsCaller(t *testing.T) {
	acrossEras(t, func(t *testing.T, w wire, ws *host.Workspace) {
		plain := w.connect(t, ws)
		plain.call(1, "mcp__s__ask", colour)
		testkit.Contains(t, plain.next(), "cannot show a form", "Which?")

		w.forms = true
		c := w.connect(t, ws)
		for question, shown := range map[string]string{colour: `{"z":{"type":"string"},"a"`, page: `"elicitationId":"`} {
			c.call(1, "mcp__s__ask", question)
			message := c.next()
			testkit.Contains(t, message, "elicitation/create", `The MCP server \"s\" asks: `, shown)
			c.reply(message, "mcp__s__ask", question, green)
			testkit.Contains(t, c.next(), `\"z\":\"green\"`)
		}

		c.call(3, "mcp__s__visit", page)
		c.reply(c.next(), "mcp__s__visit", page, `{"action":"accept"}`)
		testkit.Contains(t, c.next(), `"isError":true`, "call again when they have finished")
	})
}

func TestAHookAndThenAServerAskAboutOneCall(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w wire) {
		w.forms = true
		const hooks = "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: doubt, when: 'true', decision: ask}]\n"
		c := w.connect(t, newSite(t).started(library("modern")+hooks))
		c.call(1, "mcp__s__ask", colour)
		c.reply(c.next(), "mcp__s__ask", colour, yes)
		c.reply(c.next(), "mcp__s__ask", colour, green)
		testkit.Contains(t, c.next(), "green")
	})
}

// An older server's question over stdio names no call.
func TestAQuestionReachesNobodyElse(t *testing.T) {
	w := oldHTTP
	w.forms = true
	ws := newSite(t).started(library("initialize"))
	url := serveHTTP(t, nil, endpoint("/mcp", ws)) + "/mcp"
	other, asker := w.dial(t, url), w.dial(t, url)
	other.call(1, "mcp__s__hold", "{}")
	awaitLine(t, ws.Root(), "held")
	asker.call(1, "mcp__s__ask", colour)
	testkit.Contains(t, asker.next(), "does not show whose")
	// Nor when the call that asks does not wait for its answer.
	asker.call(2, "mcp__s__send", `{"jsonrpc":"2.0","id":"stray","method":"elicitation/create","params":`+colour+`}`)
	asker.expect(`{"id":2,"result":{}}`)
	awaitLine(t, ws.Root(), "unasked")

	other.call(3, "mcp__s__ask", colour) // whose other call is no doubt
	other.reply(other.next(), "mcp__s__ask", colour, green)
	testkit.Contains(t, other.next(), "green")
}

func TestALateQuestionIsNotPutToTheNextCaller(t *testing.T) {
	w := oldStdio
	w.forms = true
	ws := newSite(t).started(library("initialize"))
	gone, next := w.connect(t, ws), w.connect(t, ws)
	gone.call(1, "mcp__s__hold", "{}")
	testkit.Eventually(t, "the call is in flight", func() bool { return testkit.Read(ws.Root(), "held") != "" })
	gone.send(`{"method":"notifications/cancelled","params":{"requestId":1}}`)
	testkit.Eventually(t, "the server is told", func() bool { return testkit.Read(ws.Root(), "cancelled") != "" })
	next.call(1, "mcp__s__ask", colour)
	testkit.Contains(t, next.next(), "does not show whose")
}

// tell has the server send a notification.
func tell(t *testing.T, ws *host.Workspace, method, params string) {
	message := fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, method, params)
	_, err := ws.Call(t.Context(), host.Request{Tool: "mcp__s__send", Input: []byte(message)})
	must(t, err)
}

func (c *client) follow(uri string) {
	if c.modern {
		filter := fmt.Sprintf(`{"resourcesListChanged":true,"promptsListChanged":true,"resourceSubscriptions":[%q]}`, uri)
		c.send(`{"id":9,"method":"subscriptions/listen","params":{"notifications":` + filter + `}}`)
		c.expect(`{"params":{"notifications":` + filter + `}}`)
		return
	}
	c.send(fmt.Sprintf(`{"id":9,"method":"resources/subscribe","params":{"uri":%q}}`, uri))
	if c.expect(`{"id":9,"result":{}}`); c.http {
		c.listen()
	}
}

func (c *client) unfollow(uri string) {
	switch {
	case c.modern && c.http:
		c.hangUp()
	case c.modern:
		c.send(`{"method":"notifications/cancelled","params":{"requestId":9}}`)
	default:
		c.send(fmt.Sprintf(`{"id":10,"method":"resources/unsubscribe","params":{"uri":%q}}`, uri))
		c.expect(`{"id":10,"result":{}}`)
	}
}

func TestSubscriptionsAreSharedAndOutlastARestart(t *testing.T) {
	acrossEras(t, func(t *testing.T, w wire, ws *host.Workspace) {
		const uri, updated = "s://own", `{"method":"notifications/resources/updated","params":{"uri":"s://own"}}`
		heard := func() string { return strings.ReplaceAll(testkit.Read(ws.Root(), "s.heard"), " "+uri+"\n", ";") }
		first, second := w.connect(t, ws), w.connect(t, ws)
		first.follow(uri)
		second.follow(uri)
		tell(t, ws, "resources/updated", `{"uri":"s://owner"}`)
		tell(t, ws, "resources/updated", `{"uri":"s://own"}`)
		first.expect(updated)
		second.expect(updated)

		first.unfollow(uri)
		for _, kind := range []string{"prompts", "resources"} {
			tell(t, ws, kind+"/list_changed", "{}")
			second.expect(`{"method":"notifications/` + kind + `/list_changed"}`)
		}
		if heard() != "subscribe;" {
			t.Errorf("the server heard %q", heard())
		}

		_, _ = ws.Call(t.Context(), host.Request{Tool: "mcp__s__crash"})
		for seen := ""; strings.Count(seen, "notifications/") < 3; { // both lists, and the resource
			seen += second.next()
		}
		second.unfollow(uri)
		testkit.Eventually(t, "the server is told", func() bool { return heard() == "subscribe;subscribe;unsubscribe;" })
	})
}

func TestADroppedSubscriptionIsOpenedAgain(t *testing.T) {
	ws := newSite(t).started(library("modern"))
	c := oldStdio.connect(t, ws)
	c.follow("s://own")
	testkit.Eventually(t, "the lists are followed too", func() bool {
		_, err := ws.Call(t.Context(), host.Request{Tool: "mcp__s__drop"})
		must(t, err)
		return strings.Contains(c.next(), "notifications/resources/list_changed")
	})
	testkit.Eventually(t, "it is open again", func() bool { return strings.Count(testkit.Read(ws.Root(), "s.heard"), "subscribe") > 1 })
}

func TestWhatTheRevisionsDisagreeOn(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w wire) {
		c := w.connect(t, newSite(t).started(library("modern")))
		c.send(`{"id":1,"method":"tools/list"}`)
		if list := c.next(); strings.Contains(list, `"outputSchema":{"type":"array"}`) != w.modern || strings.Contains(list, "resources.") {
			t.Errorf("the list is %s", list)
		}
		rows := `{"content":[{"text":"two rows"},{"text":"[1.10,2]"}],"structuredContent":null}`
		absent, hints := "-32002", `{"ttlMs":null}`
		if w.modern {
			rows, absent, hints = `{"content":[{}],"structuredContent":[1.10,2]}`, "-32602", `{"ttlMs":0,"cacheScope":"private"}`
		}
		c.call(2, "mcp__s__rows", "{}")
		c.expect(`{"result":` + rows + `}`)
		c.send(`{"id":3,"method":"resources/read","params":{"uri":"s://own/absent"}}`)
		c.expect(`{"error":{"code":` + absent + `}}`)
		c.send(`{"id":4,"method":"resources/read","params":{"uri":"s://own"}}`)
		c.expect(`{"result":` + hints + `}`)
		c.call(5, "mcp__s__stall", "{}")
		c.expect(`{"result":{"content":[{"text":"after xx"}]}}`)
	})
}

func TestTheHandshakeTellsOfTheServers(t *testing.T) {
	const handshake = `{"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t"}}}`
	for archive, want := range map[string]string{
		library("modern"): `{"capabilities":{"resources":{"subscribe":true},"completions":{}},` +
			`"instructions":"…mcp__s__, says:\n\nAsk s first.…"}`,
		"": `{"capabilities":{"resources":null,"completions":null},"instructions":null}`,
	} {
		c := pipeTo(t, newSite(t).started(archive))
		c.send(handshake)
		c.expect(`{"result":` + want + `}`)
	}
}

func TestProgressGoesToTheRequestThatBringsTheAnswer(t *testing.T) {
	w := modernStdio
	w.forms = true
	c := w.connect(t, newSite(t).started(`-- .mcp.json --
{"mcpServers": {"s": {"command": "$SELF", "args": ["testserver"]}}}
-- .basis/hooks.yaml --
schema: 1
hooks: [{name: doubt, when: 'true', decision: ask}]
`))
	c.call(1, "mcp__s__count", "{}")
	var asked struct{ Result struct{ RequestState string } }
	must(t, json.Unmarshal([]byte(c.next()), &asked))
	c.send(fmt.Sprintf(`{"id":2,"method":"tools/call","params":{"name":"mcp__s__count","_meta":{"progressToken":7},`+
		`"requestState":%q,"inputResponses":{"approval":%s}}}`, asked.Result.RequestState, yes))
	c.expect(`{"method":"notifications/progress","params":{"progressToken":7,"progress":1}}`)
}
