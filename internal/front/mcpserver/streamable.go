package mcpserver

import (
	"errors"
	"mime"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
)

// ServeHTTP speaks streamable HTTP.
func (t *Transport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.serve(w, r, func() ([]byte, error) { return t.readAll(w, r) })
}

// ServeWithBody is ServeHTTP for a caller that has read the body already, under its own limits.
func (t *Transport) ServeWithBody(w http.ResponseWriter, r *http.Request, body []byte) {
	t.serve(w, r, func() ([]byte, error) { return body, nil })
}

func (t *Transport) serve(w http.ResponseWriter, r *http.Request, read func() ([]byte, error)) {
	version, id := r.Header.Get(mcp.HeaderProtocolVersion), r.Header.Get(mcp.HeaderSessionID)
	switch {
	case r.Method == http.MethodPost:
		if body, ok := readBody(w, r, read); ok {
			t.post(w, r, body)
		}
	case r.Method == http.MethodHead:
	case r.Method != http.MethodGet && r.Method != http.MethodDelete:
		http.NotFound(w, r)
	case mcp.IsModernProtocol(version):
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this revision has only POST: for changes, send subscriptions/listen", http.StatusMethodNotAllowed)
	case !knownVersion(w, version):
	case r.Method == http.MethodDelete:
		t.end(id)
	case id == "":
		streamChanges(w, r, t.server.newConn(&t.inFlight))
	default:
		if c := t.find(w, id); c != nil {
			streamChanges(w, r, c)
		}
	}
}

func knownVersion(w http.ResponseWriter, version string) bool {
	known := version == "" || mcp.IsValidProtocolVersion(version)
	if !known {
		http.Error(w, "this server does not speak that version of MCP", http.StatusBadRequest)
	}
	return known
}

func streamChanges(w http.ResponseWriter, r *http.Request, c *conn) {
	out := newReply(w)
	defer out.finish(nil, http.StatusOK)
	out.send(nil)
	c.follow(r.Context(), c.changes, out.notifyChange)
}

func (t *Transport) post(w http.ResponseWriter, r *http.Request, body []byte) {
	out, version := newReply(w), r.Header.Get(mcp.HeaderProtocolVersion)
	m, refusal := decode(body)
	if refusal != nil {
		status := http.StatusBadRequest
		if refusal.ID != nil && !mcp.IsModernProtocol(version) { // the earlier revisions answer a request with 200
			status = http.StatusOK
		}
		out.finish(refusal, status)
		return
	}
	var c *conn
	modern := mcp.IsModernProtocol(version) || m.modern() ||
		m.params.Meta.Version != "" && !mcp.IsValidProtocolVersion(m.params.Meta.Version)
	switch {
	case modern:
		if refusal := checkHeaders(r.Header, m); refusal != nil {
			out.finish(refusal, http.StatusBadRequest)
			return
		}
		c = t.server.newConn(&t.inFlight)
	case m.Method == mcp.MethodInitialize:
		c = t.server.newConn(&t.inFlight)
	case knownVersion(w, version):
		c = t.find(w, r.Header.Get(mcp.HeaderSessionID))
	}
	if c == nil {
		return
	}

	work := c.receive(r.Context(), m, out.send)
	if work == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	answer, _ := work() // a POST needs its response, wanted or not
	switch {
	case modern, answer.ID == nil:
		out.finish(answer, modernStatus(answer))
		return
	case m.Method != mcp.MethodInitialize:
		c.changes.catchUp(out.notifyChange) // for a client with no GET stream
	case answer.Error == nil:
		w.Header().Set(mcp.HeaderSessionID, t.begin(c))
	}
	out.finish(answer, http.StatusOK)
}

func readBody(w http.ResponseWriter, r *http.Request, read func() ([]byte, error)) (body []byte, ok bool) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		http.Error(w, "the Content-Type must be application/json", http.StatusBadRequest)
		return nil, false
	}
	body, err := read()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		newReply(w).finish(failure(nil, mcp.INVALID_REQUEST, "%v", errTooLarge), http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, "the body did not arrive whole and in time", http.StatusBadRequest)
	}
	return body, err == nil
}

// checkHeaders holds a modern message's headers to its body, since a proxy may have acted on them.
func checkHeaders(h http.Header, m *message) *response {
	switch header, meta := h.Get(mcp.HeaderProtocolVersion), m.params.Meta.Version; {
	case m.isResponse():
		return failure(m.ID, mcp.INVALID_REQUEST, "under this revision a client sends no responses")
	case h.Get(mcp.HeaderLastEventID) != "":
		return failure(m.ID, mcp.HEADER_MISMATCH, "a stream cannot be resumed: send the request again, with a new id")
	case meta == "":
		return m.lacks(mcp.MetaKeyProtocolVersion)
	case header != meta:
		return failure(m.ID, mcp.HEADER_MISMATCH, "the header %s must be %.32q, as in _meta", mcp.HeaderProtocolVersion, meta)
	case !m.isRequest():
		return nil
	}
	if refusal := m.checkRevision(); refusal != nil {
		return refusal
	}
	if err := mcp.ValidateStandardHeaders(h.Get, m.params.Meta.Version, m.Method, m.Params); err != nil {
		return failure(m.ID, mcp.HEADER_MISMATCH, "%v", err)
	}
	return nil
}

// modernStatus is the status that the modern revision gives a response. The earlier ones always have 200.
func modernStatus(r *response) int {
	switch {
	case r.Error == nil || r.Error.Code == mcp.INTERNAL_ERROR:
		return http.StatusOK
	case r.Error.Code == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}
