package mcpserver

import (
	"container/list"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

const (
	sessionPrefix    = "mcp-session-"
	sessionIdleLimit = 24 * time.Hour
)

// Transport is a Server's streamable HTTP, with its sessions. Whoever mounts it checks Host, Origin and tokens.
type Transport struct {
	server   *Server
	sticky   bool
	inFlight atomic.Int64
	uploads  chan struct{} // has a place for each large body that may be on its way

	mu       sync.Mutex
	sessions map[string]*list.Element // nil once closed
	byUse    list.List                // of session, the longest idle first
}

type session struct {
	*conn
	id   string
	idle *time.Timer
}

// Transport returns a handler. Unless sticky, it takes a session id that it has not given out, as from before a restart.
func (s *Server) Transport(sticky bool) *Transport {
	return &Transport{server: s, sticky: sticky, uploads: make(chan struct{}, largeBodies), sessions: map[string]*list.Element{}}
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
	if t.sessions == nil {
		return
	} else if len(t.sessions) >= maxSessions {
		t.drop(t.byUse.Front())
	}
	t.sessions[id] = t.byUse.PushBack(session{c, id, time.AfterFunc(sessionIdleLimit, func() { t.end(id) })})
}

// find returns a session's connection, or else answers the request and returns nil.
func (t *Transport) find(w http.ResponseWriter, id string) (c *conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	unique, ours := strings.CutPrefix(id, sessionPrefix)
	switch known := t.sessions[id]; {
	case known != nil:
		t.byUse.MoveToBack(known)
		s := known.Value.(session)
		s.idle.Reset(sessionIdleLimit)
		c = s.conn
	case id == "":
		http.Error(w, "the request has no Mcp-Session-Id: initialize first", http.StatusBadRequest)
	case t.sticky || !ours || uuid.Validate(unique) != nil:
		http.Error(w, "there is no such session: initialize again", http.StatusNotFound)
	default:
		c = t.server.newConn(&t.inFlight)
		t.keep(id, c)
	}
	return c
}

// end leaves the session's calls running.
func (t *Transport) end(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.sessions[id]; known != nil {
		t.drop(known)
	}
}

func (t *Transport) drop(known *list.Element) {
	s := t.byUse.Remove(known).(session)
	delete(t.sessions, s.id)
	s.idle.Stop()
	s.hangUp()
}

// Close ends all the sessions.
func (t *Transport) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, known := range t.sessions {
		t.drop(known)
	}
	t.sessions = nil
}
