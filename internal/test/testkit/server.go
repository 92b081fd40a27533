package testkit

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Server is an MCP server on stdio, written by hand so that it can break the rules.
//
// It lists the tools in the file "catalog", a definition to a line and a line
// to a page, or else one of each name in serverTools. Its argument "modern" refuses the initialize handshake.
// With LIBRARY in its environment it also has resources and prompts, and tools that ask questions.
func Server() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var m message
		if json.Unmarshal(lines.Bytes(), &m) == nil && (os.Getenv("LIBRARY") == "" || !m.answerAsLibrary()) {
			m.answer(os.Args[len(os.Args)-1] == "modern")
		}
	}
}

const serverTools = "echo reply pid count wait notify crash flood refuse deaf"

type message struct {
	ID     json.RawMessage
	Method string
	Result json.RawMessage
	Error  json.RawMessage
	Params struct {
		Name, URI                                     string
		Cursor                                        *string
		Ref, Notifications, RequestID, InputResponses json.RawMessage
		RequestState                                  string
		Arguments                                     json.RawMessage
		Meta                                          map[string]json.RawMessage `json:"_meta"`
	}
}

func (m message) reply(format string, args ...any) {
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, fmt.Sprintf(format, args...))
}

func (m message) refuse(why string) {
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":%q}}`+"\n", m.ID, why)
}

func (m message) say(text string) {
	quoted, _ := json.Marshal(text)
	m.reply(`{"content":[{"type":"text","text":%s}]}`, quoted)
}

func (m message) answer(modern bool) {
	switch {
	case m.Method == "notifications/cancelled":
		mark(".", "cancelled", "yes")
	case m.ID == nil || m.Method == "subscriptions/listen":
	case modern != (m.Params.Meta["io.modelcontextprotocol/protocolVersion"] != nil):
		m.refuse("not in this revision")
	case m.Method == "initialize":
		fmt.Println("a banner, which has no place here")
		m.reply(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"test","version":"1"}}`)
	case m.Method == "server/discover":
		m.reply(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`)
	case m.Method == "tools/list":
		m.list()
	case m.Method == "tools/call":
		m.call()
	default:
		m.refuse("no such method")
	}
}

func (m message) list() {
	usual := `{"name":"` + strings.ReplaceAll(serverTools, " ", `"}`+"\n"+`{"name":"`) + `"}`
	tools := strings.Split(strings.TrimSpace(cmp.Or(Read("catalog"), usual)), "\n")
	page, _ := strconv.Atoi(*cmp.Or(m.Params.Cursor, new("")))
	if page+1 < len(tools) {
		m.reply(`{"tools":[%s],"nextCursor":"%d"}`, tools[page], page+1)
	} else {
		m.reply(`{"tools":[%s]}`, tools[page])
	}
}

func (m message) call() {
	switch m.Params.Name {
	case "reply": // its arguments are the result
		m.reply("%s", m.Params.Arguments)
	case "pid":
		m.say(strconv.Itoa(os.Getpid()))
	case "count":
		for i := 1; i <= 3; i++ {
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress",`+
				`"params":{"progressToken":%s,"progress":%d,"total":3,"message":"step"}}`+"\n", m.Params.Meta["progressToken"], i)
		}
		m.say("counted")
	case "wait":
		mark(".", "waiting", "yes")
	case "notify":
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		m.say("notified")
	case "crash":
		mark(".", "crashes", "once")
		fmt.Fprintln(os.Stderr, "last words")
		syscall.Exit(3)
	case "flood":
		for {
			_, _ = io.WriteString(os.Stdout, strings.Repeat("x", 1<<20))
		}
	case "print": // its argument, with the request's id for ID, and no newline
		var in struct{ Text string }
		_ = json.Unmarshal(m.Params.Arguments, &in)
		fmt.Print(strings.ReplaceAll(in.Text, "ID", string(m.ID)))
		if strings.Contains(in.Text, "NaN") { // that was its reply
			fmt.Println()
		} else {
			m.say("printed")
		}
	case "refuse":
		m.refuse("not today")
	case "deaf":
		m.say("not listening")
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	default:
		m.say(m.Params.Name + " " + string(m.Params.Arguments))
	}
}
