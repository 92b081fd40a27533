package mcpserver

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	sessionPrefix    = "mcp-session-"
	sessionIdleLimit = 24 * time.Hour
)

// Transport is a Server's streamable HTTP, with its sessions. Whoever mounts it checks Host, Origin and tokens.
type Transport struct {
	server *Server
	sticky bool

	mu       sync.Mutex
	sessions map[string]session // nil once closed
}

type session struct {
	*conn
	idle *time.Timer
}

// Transport returns a handler. Unless sticky, it takes a session id that it has not given out, as from before a restart.
func (s *Server) Transport(sticky bool) *Transport {
	return &Transport{server: s, sticky: sticky, sessions: map[string]session{}}
}

// begin makes a session of a connection, and returns its id.
func (t *Transport) begin(c *conn) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := sessionPrefix + uuid.NewString()
	t.keep(id, c)
	return id
}

func (t *Transport) keep(id string, c *conn) {
	if t.sessions != nil {
		t.sessions[id] = session{c, time.AfterFunc(sessionIdleLimit, func() { t.end(id) })}
	}
}

// find returns a session's connection, or else answers the request and returns nil.
func (t *Transport) find(w http.ResponseWriter, id string) *conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	unique, ours := strings.CutPrefix(id, sessionPrefix)
	switch s, known := t.sessions[id]; {
	case known:
		s.idle.Reset(sessionIdleLimit)
	case id == "":
		http.Error(w, "the request has no Mcp-Session-Id: initialize first", http.StatusBadRequest)
	case t.sticky || t.sessions == nil || !ours || uuid.Validate(unique) != nil:
		http.Error(w, "there is no such session: initialize again", http.StatusNotFound)
	default:
		t.keep(id, t.server.newConn(0))
	}
	return t.sessions[id].conn
}

// end leaves the session's calls running.
func (t *Transport) end(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s, known := t.sessions[id]; known {
		s.close()
		delete(t.sessions, id)
	}
}

// Close ends all the sessions.
func (t *Transport) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sessions {
		s.close()
	}
	t.sessions = nil
}

func (s session) close() {
	s.idle.Stop()
	s.hangUp()
}
