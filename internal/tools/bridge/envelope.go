package bridge

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// decode reads what a server sends as most clients would. Whatever reaches a hook is then settled on one reading.
func decode(data []byte, into any) error { return jsonv2.Unmarshal(data, into, rawjson.Lenient) }

// envelope is a message from a server.
type envelope struct {
	Version string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id"`
	Method  string                   `json:"method"`
	Params  json.RawMessage          `json:"params"`
	Result  json.RawMessage          `json:"result"`
	Error   *mcp.JSONRPCErrorDetails `json:"error"`
}

// messageOf returns nil unless the text is one message. A request must say "jsonrpc", or we would answer a log line in JSON.
func messageOf(text []byte) *envelope {
	var m envelope
	if decode(text, &m) != nil || !m.isReply() && (m.Method == "" || m.ID != nil && m.Version != mcp.JSONRPC_VERSION) {
		return nil
	}
	return &m
}

func (m *envelope) isReply() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// replyBehind returns the reply that ends a line which a server's own prints have begun, or nil.
// It takes no request from there, since a log line may quote ours, or a call's arguments.
func replyBehind(line []byte) *envelope {
	const tries = 16 // each may read the whole line
	for range tries {
		next := bytes.Index(line[1:], []byte(`{"`))
		if next < 0 {
			break
		}
		line = line[1+next:]
		if m := messageOf(line); m != nil && m.isReply() {
			return m
		}
	}
	return nil
}

// The envelope's own id is beside "jsonrpc" in what every SDK writes.
var replyID = regexp.MustCompile(`"jsonrpc": ?"2\.0", ?"id": ?(\d+)|"id": ?(\d+), ?"jsonrpc"`)

// repliedTo returns the id of the request that a broken line was meant to answer, if it shows one.
func repliedTo(line []byte) json.RawMessage {
	if match := replyID.FindSubmatch(line); match != nil && !bytes.Contains(line, []byte(`"method"`)) {
		return slices.Concat(match[1], match[2])
	}
	return nil
}
