package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const orderedFields = `{"z":{"type":"integer","default":9007199254740993},"a":{"type":"string"}}`

// curious is a server on either HTTP transport. Its tool asks a question, and gives the answer as its result.
type curious struct {
	stream  chan string // the events for the older transport's one stream; nil under the newer
	answers chan []byte
}

func (c curious) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	write := func(event string) {
		_, _ = io.WriteString(w, event+"\r\n\r\n")
		w.(http.Flusher).Flush()
	}
	switch {
	case r.Method == http.MethodPost && c.stream == nil:
		c.answer(r, write)
	case r.Method == http.MethodPost:
		c.answer(r, func(event string) { c.stream <- event })
	case c.stream == nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		for write("event: endpoint\r\ndata: /messages"); r.Context().Err() == nil; {
			select {
			case event := <-c.stream:
				write(event)
			case <-r.Context().Done():
			}
		}
	}
}

func (c curious) answer(r *http.Request, send func(event string)) {
	body, _ := io.ReadAll(r.Body)
	switch m, _ := rawjson.Members(body); m.Text("method") {
	case "":
		c.answers <- body
	case "tools/call":
		send(`data: {"jsonrpc":"2.0","id":0,"method":"elicitation/create",` + "\r\n: a comment\r\n" +
			`data:"params":{"message":"Who?","requestedSchema":{"type":"object","properties":` + orderedFields + `}}}`)
		select {
		case answer := <-c.answers:
			send(fmt.Sprintf(`data: {"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":%q}]}}`, m["id"], answer))
		case <-r.Context().Done():
		}
	default:
		if reply := echoServer().HandleMessage(r.Context(), body); reply != nil {
			send("data: " + string(rawjson.Must(reply)))
		}
	}
}

func TestAQuestionOverHTTPArrivesAsItWasWritten(t *testing.T) {
	for kind, stream := range map[string]chan string{"http": nil, "sse": make(chan string, 1)} {
		t.Run(kind, func(t *testing.T) {
			web, _ := serve(t, curious{stream, make(chan []byte, 1)})
			b := hosttest.Open(t, at(web.URL, `, "type": "`+kind+`"`))
			ctx := host.WithElicitor(t.Context(), func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
				testkit.Contains(t, string(params), orderedFields)
				return json.RawMessage(`{"action":"decline"}`), nil
			})
			result, err := b.Call(ctx, host.Request{Tool: "mcp__s__echo"})
			testkit.Must(t, err)
			testkit.Contains(t, result.Text(), `"id":0,"result":{"action":"decline"}`)
		})
	}
}
