// Package deadline writes HTTP replies of any length, and gives up on a client that has stopped reading.
package deadline

import (
	"net/http"
	"slices"
	"time"
)

const pieceSize = 256 << 10

// Writer gives the client Timeout to take each piece of a reply, so that a slow one still gets it all.
type Writer struct {
	http.ResponseWriter
	Timeout time.Duration
}

func (w Writer) Write(b []byte) (written int, err error) {
	for piece := range slices.Chunk(b, pieceSize) {
		w.Extend()
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Extend starts the client's time again, as the end of a stream that has long been quiet needs.
func (w Writer) Extend() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.Timeout))
}

// Flush sends what has been written so far.
func (w Writer) Flush() {
	w.Extend()
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

// Unwrap is for [http.ResponseController].
func (w Writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }
