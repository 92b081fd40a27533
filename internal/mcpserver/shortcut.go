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
	calls   sync.Map     // those in the shortcut, from id to context.CancelFunc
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

// shortcut answers a call that can have nothing to say but its result, where mcp-go would take a third
// of the time. It leaves every other request to mcp-go, with its body whole, and reports whether it answered.
func (s *Server) shortcut(w http.ResponseWriter, r *http.Request) bool {
	found, _ := s.sessions.Load(r.Header.Get(mcp.HeaderSessionID))
	session, open := found.(*webSession)
	if !open || !plainPost(r) {
		return false
	}
	ctx, cancel := context.WithCancel(s.mcp.WithContext(r.Context(), session.ClientSession))
	defer cancel()
	if s.canAsk(ctx) {
		return false
	}
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var e envelope
	if err != nil || json.Unmarshal(body, &e) != nil {
		return false
	}
	if withdraw, ok := session.calls.Load(string(e.Params.RequestID)); ok && e.Method == mcp.MethodNotificationCancelled {
		withdraw.(context.CancelFunc)()
	}
	// A notification that is waiting goes out with mcp-go's next answer.
	if !e.plainCall() || e.progressToken() != nil || len(session.NotificationChannel()) > 0 || session.needsTouch() {
		return false
	}
	answer := failure(nil, mcp.INVALID_REQUEST, errIDInUse.Error())
	if _, inUse := session.calls.LoadOrStore(string(e.ID), cancel); !inUse {
		answer = s.answer(ctx, &e)
		session.calls.Delete(string(e.ID))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
	return true
}

func plainPost(r *http.Request) bool {
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	return r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" && 0 < r.ContentLength && r.ContentLength <= shortBody &&
		(version == "" || mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version))
}

func (s *webSession) needsTouch() bool {
	now, last := time.Now().Unix(), s.touched.Load()
	return time.Duration(now-last)*time.Second > touchInterval && s.touched.CompareAndSwap(last, now)
}
