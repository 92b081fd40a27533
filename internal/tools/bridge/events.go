package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// requestTap reads along in a server's event streams, and reports each of its requests before mcp-go sees it.
// mcp-go's SSE transport drops them all, and its streamable one sorts a form's fields and rounds its numbers.
type requestTap struct {
	next      http.RoundTripper
	onRequest func(transport.JSONRPCRequest)
}

func (t *requestTap) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err == nil && strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		response.Body = &tappedStream{ReadCloser: response.Body, onRequest: t.onRequest}
	}
	return response, err
}

// tappedStream holds one event at a time. mcp-go stops reading at one that is past its limit.
type tappedStream struct {
	io.ReadCloser
	onRequest  func(transport.JSONRPCRequest)
	line, data []byte
}

func (s *tappedStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	for part := range bytes.Lines(p[:n]) {
		if s.line = append(s.line, part...); bytes.HasSuffix(part, []byte("\n")) {
			s.endLine()
		}
	}
	return n, err
}

func (s *tappedStream) endLine() {
	if data, ok := bytes.CutPrefix(s.line, []byte("data:")); ok {
		s.data = append(s.data, data...)
	} else if len(bytes.TrimRight(s.line, "\r\n")) == 0 {
		s.endEvent()
	}
	s.line = nil
}

func (s *tappedStream) endEvent() {
	var m envelope
	var id mcp.RequestId
	mayBeOne := bytes.Contains(s.data, []byte(`"method"`)) // which spares most results a second decoding
	if mayBeOne && decode(s.data, &m) == nil && m.Method != "" && json.Unmarshal(m.ID, &id) == nil && !id.IsNil() {
		s.onRequest(transport.JSONRPCRequest{ID: id, Method: m.Method, Params: m.Params})
	}
	s.data = nil
}

// keepAsWritten notes a request's params for when the streamable transport hands it over.
func (conn *connection) keepAsWritten(r transport.JSONRPCRequest) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if conn.written == nil || len(conn.written) >= maxQuestions { // some were never handed over
		conn.written = map[string]any{}
	}
	conn.written[r.ID.String()] = r.Params
}

// asWritten returns a request's params, as the server wrote them if they were kept.
func (conn *connection) asWritten(r transport.JSONRPCRequest) any {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	params, kept := conn.written[r.ID.String()]
	if delete(conn.written, r.ID.String()); !kept {
		return r.Params
	}
	return params
}

// answerOverSSE does what mcp-go's SSE transport leaves out: it posts the answer to a server's request.
func (conn *connection) answerOverSSE(ctx context.Context, web *http.Client, r transport.JSONRPCRequest) {
	answer, _ := conn.requested(ctx, r)
	endpoint := conn.transport.(*transport.SSE).GetEndpoint()
	if endpoint == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(rawjson.Must(answer)))
	if err != nil {
		return
	}
	post.Header = withHeaders(http.Header{"Content-Type": {"application/json"}}, conn.endpoint.Headers)
	if response, err := web.Do(post); err == nil {
		_ = response.Body.Close()
	} else if conn.life.Err() == nil {
		conn.server.site.Log.Warn(fmt.Sprintf("%s did not get the answer to its request: %v", conn.server.Program(), conn.explain(err)))
	}
}
