package modeltest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

type object = map[string]any

// A fault is an error response before it takes an API's shape.
type fault struct {
	status      int
	message     string
	param, code string // OpenAI's only
}

func invalid(format string, args ...any) *fault {
	return &fault{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

// An event is one server-sent event. Those of Chat Completions have no name.
type event struct {
	name string
	data []byte
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// decode reads a body into v, and returns a top-level field that is not known, if any.
func decode(body []byte, known []string, v any) (unknown string, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			return name, nil
		}
	}
	return "", json.Unmarshal(body, v)
}

// decodeContent reads content, which in both APIs is a list of blocks or a
// string that stands for one text block.
func decodeContent[T any](data []byte, blocks *[]T) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(blocks)
}

// pieces cuts s into a few parts, with no regard for words or JSON tokens.
func pieces(s string) []string {
	var parts []string
	runes := []rune(s)
	for part := range slices.Chunk(runes, len(runes)/5+1) {
		parts = append(parts, string(part))
	}
	return parts
}

// nullable is s, or JSON's null if s is empty.
func nullable(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	send(w, encode(body))
}

func writeWhole(ctx context.Context, w http.ResponseWriter, d dialect, a answer) {
	w.Header().Set("Content-Type", "application/json")
	body := encode(d.whole(a))
	if a.Drop || a.Stall || a.StreamError {
		body = body[:len(body)/2]
	}
	send(w, body)
	if a.Stall {
		<-ctx.Done()
	}
}

// writeStream ends even a dropped stream as valid HTTP, as a proxy would: only
// the missing last events give it away.
func writeStream(ctx context.Context, w http.ResponseWriter, d dialect, a answer) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	events := d.events(a)
	if a.Drop || a.Stall || a.StreamError {
		events = events[:max(1, (len(events)-1)/2)]
	}
	if a.StreamError {
		events = append(events, d.errorEvent(a.Error))
	}
	for _, e := range events {
		var frame []byte
		if e.name != "" {
			frame = fmt.Appendf(frame, "event: %s\n", e.name)
		}
		send(w, fmt.Appendf(frame, "data: %s\n\n", e.data))
	}
	if a.Stall {
		<-ctx.Done()
	}
}

// send ignores errors, since a client is free to leave.
func send(w http.ResponseWriter, data []byte) {
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}
