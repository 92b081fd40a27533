package mcpserver

import (
	"io"
	"net/http"
	"sync"

	"github.com/basisd/basisd/internal/front/deadline"
)

// maxUnsent is how many messages may wait for a slow HTTP client. Later ones are dropped, so that it holds up no tool.
const maxUnsent = 1024

// httpReply is the reply to one HTTP request: plain JSON, or an event stream if anything precedes the response.
type httpReply struct {
	w deadline.Writer // a write fails only if the client has gone, which cancels its request

	mu       sync.Mutex
	unsent   chan *line // nil until the stream starts
	writer   sync.WaitGroup
	finished bool
}

func newReply(w http.ResponseWriter) *httpReply {
	return &httpReply{w: deadline.Writer{ResponseWriter: w, Timeout: clientTimeout}}
}

// send queues a message. With nil, it only starts the stream.
func (r *httpReply) send(message any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return
	}
	if r.unsent == nil {
		r.unsent = make(chan *line, maxUnsent+1) // and one for the response
		r.writer.Go(r.stream)
	}
	if message != nil && len(r.unsent) < maxUnsent {
		r.unsent <- encode(message)
	}
}

func (r *httpReply) notifyChange(n notice) { sender(r.send).notify(n.method, n.params(nil)) }

func (r *httpReply) stream() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("Cache-Control", "no-cache")
	r.w.Flush()
	for line := range r.unsent {
		if line != nil {
			_, _ = io.WriteString(r.w, "event: message\ndata: ")
			_ = line.write(r.w)
			_, _ = io.WriteString(r.w, "\n")
			r.w.Flush()
		}
	}
}

// finish sends the response, if there is one, and returns when all is written. A stream's status is always 200.
func (r *httpReply) finish(answer *response, status int) {
	r.mu.Lock()
	r.finished = true
	r.mu.Unlock()
	if r.unsent == nil {
		r.w.Header().Set("Content-Type", "application/json")
		r.w.WriteHeader(status)
		_ = encode(answer).write(r.w)
		return
	}
	if answer != nil {
		r.unsent <- encode(answer)
	}
	close(r.unsent)
	r.writer.Wait()
	r.w.Extend()
}
