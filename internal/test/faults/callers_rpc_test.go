package faults

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// rpcPeer is the client's end of JSON-RPC. Its error is for a request that got no answer.
type rpcPeer interface {
	request(ctx context.Context, method, params string) (rpcMessage, error)
}

type rpcMessage struct {
	ID, Result json.RawMessage
	Method     string
	Error      *struct{ Message string }
}

const rpcRequestFormat = `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`

func askPeer(ctx context.Context, p rpcPeer, method, params string, result any) error {
	m, err := p.request(ctx, method, params)
	switch {
	case err == nil && m.Error != nil:
		return fmt.Errorf("%s: %s", method, m.Error.Message)
	case err == nil && result != nil:
		return json.Unmarshal(m.Result, result)
	}
	return err
}

func greetMCP(ctx context.Context, p rpcPeer) error {
	return askPeer(ctx, p, "initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`, nil)
}

func callMCP(ctx context.Context, p rpcPeer, tool, input string) (text string, failed bool, err error) {
	m, err := p.request(ctx, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, input))
	if err != nil {
		return "", true, err
	}
	if m.Error != nil {
		return m.Error.Message, true, nil
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	err = json.Unmarshal(m.Result, &result)
	for _, c := range result.Content {
		text += c.Text
	}
	return text, result.IsError, err
}

// linePeer sends a message to a line, any number at once. It has nobody to put a question to.
type linePeer struct {
	out     io.Writer
	writing sync.Mutex
	lastID  atomic.Int64
	waiting sync.Map // an id, as text, to its chan rpcMessage
	ended   chan struct{}
}

func newLinePeer(in io.Reader, out io.Writer) *linePeer {
	p := &linePeer{out: out, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		for messages := json.NewDecoder(in); ; {
			var m rpcMessage
			if messages.Decode(&m) != nil {
				return
			}
			if m.Method != "" && m.ID != nil {
				p.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`, m.ID)
			} else if asker, ok := p.waiting.LoadAndDelete(string(m.ID)); ok {
				asker.(chan rpcMessage) <- m
			}
		}
	}()
	return p
}

func (p *linePeer) send(format string, args ...any) {
	p.writing.Lock()
	defer p.writing.Unlock()
	fmt.Fprintf(p.out, format+"\n", args...)
}

func (p *linePeer) request(ctx context.Context, method, params string) (rpcMessage, error) {
	id, answer := p.lastID.Add(1), make(chan rpcMessage, 1)
	p.waiting.Store(fmt.Sprint(id), answer)
	p.send(rpcRequestFormat, id, method, params)
	select {
	case m := <-answer:
		return m, nil
	case <-p.ended:
		return rpcMessage{}, errors.New("the server hung up")
	case <-ctx.Done():
		p.waiting.Delete(fmt.Sprint(id))
		p.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
		return rpcMessage{}, ctx.Err()
	}
}

// httpPeer is a client of MCP's streamable HTTP, one request at a time.
type httpPeer struct {
	url, token, session string
	seen                io.Writer
	lastID              int
}

func (p *httpPeer) request(ctx context.Context, method, params string) (m rpcMessage, err error) {
	p.lastID++
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url,
		strings.NewReader(fmt.Sprintf(rpcRequestFormat, p.lastID, method, params)))
	if err != nil {
		return m, err
	}
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if p.token != "" {
		r.Header.Set("Authorization", "Bearer "+p.token)
	}
	if p.session != "" {
		r.Header.Set("Mcp-Session-Id", p.session)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return m, err
	}
	defer response.Body.Close()
	if method == "initialize" {
		p.session = response.Header.Get("Mcp-Session-Id")
	}
	err = fmt.Errorf("%s: %s, and no answer", method, response.Status)
	for lines := bufio.NewScanner(io.TeeReader(response.Body, p.seen)); lines.Scan(); { // one object, or a stream of them
		var next rpcMessage
		if json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data:")), &next) == nil && next.Method == "" {
			m, err = next, nil
		}
	}
	return m, err
}
