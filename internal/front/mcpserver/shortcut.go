package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// shortBody is the longest request for which the shortcut's saving counts.
	shortBody = 64 << 10
	// touchInterval is how often mcp-go must see a session's request, or it would take the session for idle.
	touchInterval = time.Minute
)

// webSession is a session that mcp-go has open over HTTP.
type webSession struct {
	server.ClientSession
	touched atomic.Int64 // in Unix seconds
	calls   sync.Map     // those in flight, from id to context.CancelFunc
}

func (s *Server) trackSessions(hooks *server.Hooks) {
	hooks.AddOnRegisterSession(func(_ context.Context, session server.ClientSession) {
		if _, stdio := session.(*stdioConn); !stdio {
			web := &webSession{ClientSession: session}
			web.touched.Store(time.Now().Unix())
			s.sessions.Store(session.SessionID(), web)
		}
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session server.ClientSession) { s.sessions.Delete(session.SessionID()) })
}

// shortcut answers a call that can have nothing to say but its result, where mcp-go
// would take a third of the time. It passes every other request on to the library.
func (s *Server) shortcut(w http.ResponseWriter, r *http.Request, library http.Handler) {
	found, _ := s.sessions.Load(r.Header.Get(mcp.HeaderSessionID))
	session, open := found.(*webSession)
	if !open || r.Method != http.MethodPost {
		library.ServeHTTP(w, r)
		return
	}
	ctx, cancel := context.WithCancel(s.mcp.WithContext(r.Context(), session.ClientSession))
	defer cancel()
	var e envelope
	if !s.canAsk(ctx) {
		e = peek(r)
	}
	if withdraw, ok := session.calls.Load(string(e.Params.RequestID)); ok && e.Method == mcp.MethodNotificationCancelled {
		withdraw.(context.CancelFunc)()
	}
	if e.isRequest() { // whichever of us answers it, so that a repeat cannot run beside it
		if _, inUse := session.calls.LoadOrStore(string(e.ID), cancel); inUse {
			respond(w, failure(nil, mcp.INVALID_REQUEST, errIDInUse.Error()))
			return
		}
		defer session.calls.Delete(string(e.ID))
	}
	// A notification that is waiting goes out with mcp-go's next answer.
	if e.plainCall() && e.progressToken() == nil && plainHeaders(r) && len(session.NotificationChannel()) == 0 && !session.needsTouch() {
		respond(w, s.answer(ctx, &e))
	} else {
		library.ServeHTTP(w, r)
	}
}

// peek reads a short request's envelope, and leaves its body whole. That of any other is empty.
func peek(r *http.Request) (e envelope) {
	start, err := io.ReadAll(io.LimitReader(r.Body, shortBody))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	if err != nil || len(start) == shortBody || json.Unmarshal(start, &e) != nil {
		return envelope{}
	}
	return e
}

func plainHeaders(r *http.Request) bool {
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	return r.Header.Get("Content-Type") == "application/json" && (version == "" || mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version))
}

func respond(w http.ResponseWriter, answer response) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
}

func (s *webSession) needsTouch() bool {
	now, last := time.Now().Unix(), s.touched.Load()
	return time.Duration(now-last)*time.Second > touchInterval && s.touched.CompareAndSwap(last, now)
}
