package mcpserver

import (
	"net/http"
	"sync"
	"time"
)

// maxUnsent is how many messages may wait for a slow HTTP client. Later ones are dropped, so that it holds up no tool.
const maxUnsent = 1024

// httpReply is the reply to one HTTP request: plain JSON, or an event stream if anything precedes the response.
type httpReply struct {
	w http.ResponseWriter

	mu       sync.Mutex
	unsent   chan []byte // nil until the stream starts
	writer   sync.WaitGroup
	finished bool
}

// send queues a message. With nil, it only starts the stream.
func (r *httpReply) send(message any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return
	}
	if r.unsent == nil {
		r.unsent = make(chan []byte, maxUnsent+1) // and one for the response
		r.writer.Go(r.stream)
	}
	if message != nil && len(r.unsent) < maxUnsent {
		r.unsent <- encode(message)
	}
}

func (r *httpReply) notifyChange(method string) { sender(r.send).notify(method, nil) }

func (r *httpReply) stream() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("Cache-Control", "no-cache")
	connection := http.NewResponseController(r.w)
	_ = connection.SetWriteDeadline(time.Now().Add(clientTimeout))
	_ = connection.Flush()
	for line := range r.unsent {
		if len(line) > 0 {
			write(r.w, []byte("event: message\ndata: "), line, []byte("\n"))
			_ = connection.Flush()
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
		write(r.w, encode(answer))
		return
	}
	if answer != nil {
		r.unsent <- encode(answer)
	}
	close(r.unsent)
	r.writer.Wait()
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(clientTimeout)) // for the end of a stream that has long been quiet
}
