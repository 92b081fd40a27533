package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
)

// line is one kept-alive HTTP connection. Like client, it does as little as it can.
type line struct {
	net.Conn
	replies *bufio.Reader
	body    bytes.Buffer
}

// webSession is an MCP session over HTTP, which any line to its server can carry.
type webSession struct {
	head   string // of each request, up to its length
	tool   string // the echo tool, as this server names it
	lastID atomic.Int64
}

func (l *lab) dial(address *url.URL, lines int) (all []*line, err error) {
	for range lines {
		conn, err := net.Dial("tcp", address.Host)
		if err != nil {
			return nil, err
		}
		deadline, _ := l.ctx.Deadline()
		_ = conn.SetDeadline(deadline)
		l.closers = append(l.closers, func() { _ = conn.Close() })
		all = append(all, &line{Conn: conn, replies: bufio.NewReader(conn)})
	}
	return all, nil
}

var echoTool = regexp.MustCompile(`"name":\s*"([^"]*` + echoName + `)"`)

// open shakes hands, and finds the echo tool. A password in the address is sent as a bearer token.
func (c *line) open(address *url.URL) (*webSession, error) {
	s := &webSession{head: fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n", address.RequestURI(), address.Host)}
	if token, ok := address.User.Password(); ok {
		s.head += "Authorization: Bearer " + token + "\r\n"
	}
	header, err := c.post(s, initializeRequest)
	if err != nil {
		return nil, err
	}
	if id := header.Get("Mcp-Session-Id"); id != "" {
		s.head += "Mcp-Session-Id: " + id + "\r\n"
	}
	if _, err := c.post(s, initializedNotice); err != nil {
		return nil, err
	}
	if _, err := c.post(s, `{"jsonrpc":"2.0","id":"list","method":"tools/list"}`); err != nil {
		return nil, err
	}
	found := echoTool.FindSubmatch(c.body.Bytes())
	if found == nil {
		return nil, fmt.Errorf("%s has no tool whose name ends in %s: %.200s", address.Redacted(), echoName, &c.body)
	}
	s.tool = string(found[1])
	return s, nil
}

// post leaves the reply in c.body, whether that is JSON or a stream of events.
func (c *line) post(s *webSession, message string) (http.Header, error) {
	if _, err := fmt.Fprintf(c, "%sContent-Length: %d\r\n\r\n%s", s.head, len(message), message); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err = io.Copy(&c.body, response.Body); err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %.200s", response.Status, &c.body)
	}
	return response.Header, err
}

// say calls the echo tool, which must give the text back.
func (c *line) say(s *webSession, id int64, text string) error {
	_, err := c.post(s, fmt.Sprintf(callRequest, id, s.tool, text))
	if reply := c.body.Bytes(); err == nil && (!bytes.Contains(reply, []byte(text)) || bytes.Contains(reply, []byte(`"isError":true`))) {
		err = fmt.Errorf("a wrong reply to call %d: %.200s", id, reply)
	}
	return err
}

func (c *line) echo(s *webSession) error {
	id := s.lastID.Add(1)
	return c.say(s, id, fmt.Sprintf("call %d.", id))
}

// burst shares burstCalls out among the lines.
func (s *webSession) burst(lines []*line) error {
	var made atomic.Int64
	var callers sync.WaitGroup
	errs := make([]error, len(lines))
	for i, c := range lines {
		callers.Go(func() {
			for errs[i] == nil && made.Add(1) <= burstCalls {
				errs[i] = c.echo(s)
			}
		})
	}
	callers.Wait()
	return errors.Join(errs...)
}
