package mcpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"
)

const (
	// maxInFlight bounds the requests that run at once, for a stdio client or a workspace's HTTP clients.
	// Cancellations and answers do not count.
	maxInFlight = 1000

	// maxSessions is how many one workspace keeps over HTTP. Many clients never end theirs, so the longest idle makes room.
	maxSessions = 10_000

	// A body past smallBody needs one of a few places, so that stalled uploads cannot fill the memory.
	smallBody, largeBodies = 64 << 10, 4
)

// clientTimeout is how long a client has to send a body, or to take a part of a reply.
var clientTimeout = time.Minute

func (t *Transport) readAll(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	deadline, connection := time.Now().Add(clientTimeout), http.NewResponseController(w)
	_ = connection.SetReadDeadline(deadline)
	var body bytes.Buffer
	in := http.MaxBytesReader(w, r.Body, maxMessage)
	if n, err := body.ReadFrom(io.LimitReader(in, smallBody)); err != nil {
		return nil, err
	} else if n == smallBody {
		ctx, cancel := context.WithDeadline(r.Context(), deadline)
		defer cancel()
		select {
		case t.uploads <- struct{}{}:
			defer func() { <-t.uploads }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if _, err := body.ReadFrom(in); err != nil {
			return nil, err
		}
	}
	_ = connection.SetReadDeadline(time.Time{}) // or it would cancel a long call
	return body.Bytes(), nil
}
