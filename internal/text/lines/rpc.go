package lines

import (
	"encoding/json"
	"regexp"
	"slices"
)

// Clients put a request's id before its params or after them.
var idAtEdge = regexp.MustCompile(`^\s*\{[^{]*"id":\s*(-?\d+|"[^"\\]*")|"id":\s*(-?\d+|"[^"\\]*")[^{}]*\}\s*$`)

// RequestID finds the id of a JSON-RPC request in what [Reader.Skip] kept, so that it can be refused. It may find none.
func RequestID(edges []byte) json.RawMessage {
	if m := idAtEdge.FindSubmatch(edges); m != nil && json.Valid(slices.Concat(m[1], m[2])) {
		return slices.Concat(m[1], m[2])
	}
	return nil
}
