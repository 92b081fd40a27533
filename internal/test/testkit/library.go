package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// The library is what [Server] has more with LIBRARY set, which is then its name. It writes the
// subscriptions that it gets to the file "NAME.heard", and lists the resources in the file "NAME.resources" if there is one.
const (
	libraryCapabilities = `"capabilities":{"tools":{},"prompts":{},"resources":{"subscribe":true}},"instructions":"Ask NAME first."`
	libraryResources    = `[{"uri":"shared://docs/a","name":"a","size":9007199254740993},{"uri":"NAME://own","name":"own"},{"name":"x"}]`
	libraryTemplates    = `[{"uriTemplate":"shared://docs/{page}","name":"page"},{"uriTemplate":"NAME-ids://{id}","name":"id"}]`
	libraryTools        = `[{"name":"reply"},{"name":"ask"},{"name":"hold"},{"name":"release"},{"name":"send"},{"name":"stall"},` +
		`{"name":"crash"},{"name":"pid"},{"name":"drop"},{"name":"visit"},{"name":"rows","outputSchema":{"type":"array"}}]`
)

// What the library remembers between messages.
var (
	held    []message
	streams []message
	asking  = map[string]message{} // by the id of its question
)

func named(text string) string { return strings.ReplaceAll(text, "NAME", os.Getenv("LIBRARY")) }

func (m message) modern() bool {
	return m.Params.Meta["io.modelcontextprotocol/protocolVersion"] != nil
}

// answerAsLibrary reports whether it has dealt with the message.
func (m message) answerAsLibrary() bool {
	if m.Params.Meta == nil && m.Method == "initialize" && os.Args[len(os.Args)-1] == "modern" {
		return false
	}
	switch m.Method {
	case "":
		if call, waits := asking[string(m.ID)]; waits {
			call.say(string(m.Result) + string(m.Error))
		} else {
			mark(".", "unasked", string(m.Error))
		}
	case "initialize":
		m.reply(`{"protocolVersion":"2025-11-25",%s}`, named(libraryCapabilities))
	case "server/discover":
		m.reply(`{"supportedVersions":["2026-07-28"],%s}`, named(libraryCapabilities))
	case "tools/list":
		m.reply(`{"tools":%s}`, libraryTools)
	case "tools/call":
		return m.callLibrary()
	case "resources/list": // an empty cursor is a real one only under the newest revision
		if m.modern() && m.Params.Cursor == nil {
			m.reply(`{"resources":[],"nextCursor":""}`)
		} else {
			m.reply(`{"resources":%s,"nextCursor":%s}`, cmp.Or(strings.TrimSpace(Read(named("NAME.resources"))), named(libraryResources)),
				map[bool]string{true: "null", false: `""`}[m.modern()])
		}
	case "resources/templates/list":
		m.reply(`{"resourceTemplates":%s}`, named(libraryTemplates))
	case "resources/read":
		m.read()
	case "prompts/list":
		m.reply(`{"prompts":[{"name":"greet.v2","arguments":[{"name":"who","required":true}]}]}`)
	case "prompts/get":
		m.reply(`{"description":"A greeting.","messages":[{"role":"user","content":{"type":"text","text":%q}},`+
			`{"role":"assistant","content":{"type":"resource","resource":{"uri":"shared://docs/a","text":"hi"}}}]}`,
			m.Params.Name+" "+string(m.Params.Arguments))
	case "completion/complete":
		m.reply(`{"completion":{"values":[%q,%q]}}`, named("NAME tok_9f8e7d"), m.Params.Ref)
	case "resources/subscribe", "resources/unsubscribe":
		mark(".", named("NAME.heard"), strings.TrimPrefix(m.Method, "resources/")+" "+m.Params.URI)
		m.reply("{}")
	default:
		return m.listenAsLibrary()
	}
	return true
}

func (m message) read() {
	if strings.HasSuffix(m.Params.URI, "/absent") {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32002,"message":"no such page"}}`+"\n", m.ID)
		return
	}
	m.reply(named(`{"contents":[{"uri":%q,"text":"NAME has tok_1a2b3c"},{"uri":%[1]q,"blob":"AAE="}],"_meta":{"n":9007199254740993}}`),
		m.Params.URI)
}

// listenAsLibrary notes a modern subscription in the words of an older one.
func (m message) listenAsLibrary() bool {
	note := func(verb string, stream message) {
		var filter struct{ ResourceSubscriptions []string }
		_ = json.Unmarshal(stream.Params.Notifications, &filter)
		for _, uri := range filter.ResourceSubscriptions {
			mark(".", named("NAME.heard"), verb+" "+uri)
		}
	}
	if m.Method == "subscriptions/listen" {
		streams = append(streams, m)
		note("subscribe", m)
		fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged",`+
			`"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s},"notifications":%s}}`+"\n", m.ID, m.Params.Notifications)
		return true
	}
	for _, stream := range streams {
		if string(stream.ID) == string(m.Params.RequestID) {
			note("unsubscribe", stream)
		}
	}
	return false
}

func (m message) callLibrary() bool {
	switch m.Params.Name {
	case "ask":
		m.ask()
	case "hold": // until the next release, whose arguments are its result
		held = append(held, m)
		mark(".", "held", "yes")
	case "release":
		for _, h := range held {
			h.reply("%s", m.Params.Arguments)
		}
		held = nil
		m.say("released")
	case "send": // its arguments are a message
		fmt.Printf("%s\n", m.Params.Arguments)
		m.say("sent")
	case "drop": // every subscription
		for _, stream := range streams {
			stream.reply("{}")
		}
		streams = nil
		m.say("dropped")
	case "stall":
		if len(m.Params.RequestState) < 2 {
			m.reply(`{"resultType":"input_required","requestState":"%sx"}`, m.Params.RequestState)
		} else {
			m.say("after " + m.Params.RequestState)
		}
	case "visit": // its arguments are the page that must be opened first
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32042,"message":"sign in","data":{"elicitations":[%s]}}}`+"\n",
			m.ID, m.Params.Arguments)
	case "rows":
		m.reply(`{"content":[{"type":"text","text":"two rows"}],"structuredContent":[1.10,2]}`)
	default:
		return false
	}
	return true
}

// ask puts its arguments as a question, and gives the answer as its result.
func (m message) ask() {
	switch {
	case !m.modern():
		id := fmt.Sprintf(`"q%s"`, m.ID)
		asking[id] = m
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"method":"elicitation/create","params":%s}`+"\n", id, m.Params.Arguments)
	case m.Params.RequestState == "":
		m.reply(`{"resultType":"input_required","requestState":"s","inputRequests":{"q":{"method":"elicitation/create","params":%s}}}`,
			m.Params.Arguments)
	default:
		m.say(string(m.Params.InputResponses))
	}
}
