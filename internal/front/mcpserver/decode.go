package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// decode returns a message, whose raw values are parts of data, or else the response that refuses it.
// It lets an ambiguous input through to the pipeline, which refuses it and logs it.
func decode(data []byte) (*message, *response) {
	r := &reader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data), rawjson.Lenient), data: data}
	m := r.message()
	if _, end := r.ReadToken(); r.err != nil || !errors.Is(end, io.EOF) {
		return nil, failure(nil, mcp.PARSE_ERROR, "the message is not one JSON-RPC object")
	}
	switch kind := jsontext.Value(m.ID).Kind(); {
	case m.ID != nil && kind != '"' && kind != '0' && (kind != 'n' || !m.isResponse()):
		return nil, failure(nil, mcp.INVALID_REQUEST, "an id must be a string or a number")
	case m.Version != mcp.JSONRPC_VERSION:
		return nil, failure(m.ID, mcp.INVALID_REQUEST, `a message needs "jsonrpc": "2.0"`)
	case r.ambiguous:
		return nil, failure(m.ID, mcp.INVALID_REQUEST, "the message repeats a key, or has one of the protocol's in another case")
	}
	return m, nil
}

// IsCancellation reports whether the server would take data as a cancellation, and so start nothing for it.
func IsCancellation(data []byte) bool {
	m, refusal := decode(data)
	return refusal == nil && m.Method == mcp.MethodNotificationCancelled
}

// reader goes through a message once, and keeps its first error.
type reader struct {
	*jsontext.Decoder
	data      []byte
	err       error
	ambiguous bool // a proxy in front of us could read other values than we do
}

func (r *reader) message() *message {
	m := &message{raw: r.data}
	if r.PeekKind() != '{' {
		r.into(&struct{}{}) // which only null can be
		return m
	}
	for key := range r.keys("jsonrpc", "id", "method", "params") {
		switch key {
		case "jsonrpc":
			r.into(&m.Version)
		case "id":
			m.ID = r.value()
		case "method":
			r.into(&m.Method)
		case "params":
			r.params(m)
		case "result":
			m.Result = r.value()
		case "error":
			m.Error = r.value()
		default:
			r.value()
		}
	}
	return m
}

func (r *reader) params(m *message) {
	if r.PeekKind() != '{' {
		m.Params = r.value()
		m.badParams = string(m.Params) != "null"
		return
	}
	before := r.InputOffset()
	for key := range r.keys("name", "arguments", "uri", "_meta") {
		if value := r.value(); key == "arguments" {
			m.params.Arguments = value
		} else if field := m.params.field(key); field != nil && jsonv2.Unmarshal(value, field, rawjson.Lenient) != nil {
			m.badParams = true
		}
	}
	m.Params = bytes.TrimLeft(r.data[before:r.InputOffset()], ": \t\r\n")
}

// keys yields those of the object that comes next. The caller reads each one's value.
func (r *reader) keys(ours ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		r.token()
		seen := map[string]bool{}
		for token := r.token(); r.err == nil && token.Kind() == '"'; token = r.token() {
			key := token.String()
			inOtherCase := func(our string) bool { return key != our && strings.EqualFold(key, our) }
			r.ambiguous = r.ambiguous || seen[key] || slices.ContainsFunc(ours, inOtherCase)
			if seen[key] = true; !yield(key) {
				return
			}
		}
	}
}

func (r *reader) token() jsontext.Token {
	token, err := r.ReadToken()
	r.err = cmp.Or(r.err, err)
	return token
}

func (r *reader) value() json.RawMessage {
	value, err := r.ReadValue()
	r.err = cmp.Or(r.err, err)
	end := int(r.InputOffset())
	return r.data[end-len(value) : end : end]
}

func (r *reader) into(field any) {
	err := jsonv2.Unmarshal(r.value(), field, rawjson.Lenient)
	r.err = cmp.Or(r.err, err)
}
