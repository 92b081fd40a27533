package mcpserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

type tooLongError struct{ id json.RawMessage }

func (*tooLongError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d MiB; a call's input may have half of that", maxMessage>>20)
}

// Clients put a request's id before its params or after them.
var idAtEdge = regexp.MustCompile(`^\{[^{]*"id":\s*(\d+|"[^"\\]*")|"id":\s*(\d+|"[^"\\]*")[^{}]*\}\s*$`)

// readLine returns the next line. It skips one that is too long, keeping only its id, to answer it.
func readLine(r *bufio.Reader) ([]byte, error) {
	const edge = 256
	var line []byte
	skipped := false
	for {
		chunk, err := r.ReadSlice('\n')
		if line = append(line, chunk...); len(line) > maxMessage {
			line, skipped = append(line[:edge], line[len(line)-edge:]...), true
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case !skipped:
			return line, err
		default:
			var id json.RawMessage
			if m := idAtEdge.FindSubmatch(append(line[:edge], line[len(line)-edge:]...)); m != nil {
				id = slices.Concat(m[1], m[2])
			}
			return nil, &tooLongError{id}
		}
	}
}
