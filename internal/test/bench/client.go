package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"strconv"
)

// Like a real agent, the client says that it can show forms, and asks for each call's progress.
const (
	initializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{"form":{}}},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	initializedNotice = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	callRequest       = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":` +
		`{"name":"%s","arguments":{"text":"%s"},"_meta":{"progressToken":%[1]d}}}` + "\n"
)

// client speaks just enough MCP over stdio. It has one goroutine and decodes
// no JSON, because its own cost would count on both sides and flatter the ratio.
type client struct {
	server   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	lastID   int
	pending  map[int]bool
}

func startClient(server *exec.Cmd) (*client, error) {
	stdin, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &client{server: server, requests: stdin, replies: bufio.NewReader(stdout), pending: map[int]bool{}}, server.Start()
}

func (c *client) close() {
	_ = c.requests.Close()
	_ = c.server.Wait()
}

func (c *client) initialize() error {
	if _, err := io.WriteString(c.requests, initializeRequest); err != nil {
		return err
	}
	if _, _, err := c.receive(); err != nil {
		return fmt.Errorf("initializing %s: %w", c.server, err)
	}
	_, err := io.WriteString(c.requests, initializedNotice)
	return err
}

// echo calls the echo tool, so many at a time. Each call has its own text, which must come back under its id.
func (c *client) echo(calls, atOnce int) error {
	for calls > 0 || len(c.pending) > 0 {
		for ; calls > 0 && len(c.pending) < atOnce; calls-- {
			c.lastID++
			c.pending[c.lastID] = true
			if _, err := fmt.Fprintf(c.requests, callRequest, c.lastID, echoName, fmt.Sprintf("call %d.", c.lastID)); err != nil {
				return err
			}
		}
		id, result, err := c.receive()
		if err != nil {
			return err
		}
		if !c.pending[id] || !bytes.Contains(result, fmt.Appendf(nil, "call %d.", id)) {
			return fmt.Errorf("a wrong reply to call %d: %s", id, result)
		}
		delete(c.pending, id)
	}
	return nil
}

// say makes one call with this text.
func (c *client) say(text string) error {
	if _, err := fmt.Fprintf(c.requests, callRequest, 0, echoName, text); err != nil {
		return err
	}
	_, _, err := c.receive()
	return err
}

// receive reads a successful reply. The result is valid until the next read.
func (c *client) receive() (id int, result []byte, err error) {
	line, err := c.replies.ReadSlice('\n')
	if err != nil {
		return 0, nil, fmt.Errorf("no reply: %w", err)
	}
	head, result, ok := bytes.Cut(line, []byte(`,"result":`))
	id, err = strconv.Atoi(string(bytes.TrimPrefix(head, []byte(`{"jsonrpc":"2.0","id":`))))
	if !ok || err != nil || bytes.Contains(result, []byte(`"isError":true`)) {
		return 0, nil, fmt.Errorf("expected a result, and got %s", bytes.TrimSpace(line))
	}
	return id, result, nil
}
