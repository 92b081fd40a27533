// Package lines reads messages that come one to a line, from a sender that may never end a line.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLong is a line past the limit. The caller gives up, or calls [Reader.Skip].
var ErrTooLong = errors.New("the line is too long")

// edge is how much of each end of a skipped line is kept.
const edge = 256

// Reader reads lines of a bounded length.
type Reader struct {
	in    *bufio.Reader
	limit int
	long  []byte // what has been read of a line that is too long
}

// NewReader returns a reader whose lines may have limit bytes, with their newline.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// Next returns the next line that is not blank, without the space around it. The last line needs no newline.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, err := r.read()
		if len(line) > r.limit {
			r.long = line
			return nil, ErrTooLong
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// read stops at the end of a line, or past the limit. It joins the chunks once, since a slice that grows leaves much behind.
func (r *Reader) read() ([]byte, error) {
	var chunks [][]byte
	for size := 0; ; {
		chunk, err := r.in.ReadSlice('\n')
		if size += len(chunk); size > r.limit || !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(chunks, chunk), nil), err
		}
		chunks = append(chunks, bytes.Clone(chunk))
	}
}

// Skip drops the line that was too long, and returns its start and its end, joined.
func (r *Reader) Skip() []byte {
	last := func(b []byte) []byte { return bytes.Clone(b[max(len(b)-edge, 0):]) }
	start, end := bytes.Clone(r.long[:min(len(r.long), edge)]), last(r.long)
	r.long = nil
	for more := end[len(end)-1] != '\n'; more; {
		chunk, err := r.in.ReadSlice('\n')
		end, more = last(append(end, last(chunk)...)), errors.Is(err, bufio.ErrBufferFull)
	}
	return append(start, end...)
}
