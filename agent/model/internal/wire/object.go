package wire

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Members are those of a JSON object, with their bytes kept.
type Members map[string]json.RawMessage

// Text returns a member that is a string, or else "".
func (m Members) Text(key string) (text string) {
	_ = json.Unmarshal(m[key], &text)
	return text
}

// Has reports whether a member is there, and not null.
func (m Members) Has(key string) bool { return m[key] != nil && string(m[key]) != "null" }

// Without returns a copy that lacks the given members, and those that are null.
func (m Members) Without(keys ...string) Members {
	rest := Members{}
	for key, value := range m {
		if m.Has(key) {
			rest[key] = value
		}
	}
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// With returns an object for a request: the members, and others over them.
func (m Members) With(others Object) Object {
	object := make(Object, len(m)+len(others))
	for key, value := range m {
		object[key] = value
	}
	maps.Copy(object, others)
	return object
}

// Object is a JSON object in a request. The SDKs' own types would reorder schemas and lose members that they do not know.
type Object map[string]any

// Growing is an object whose strings arrive in pieces. The zero value is empty.
type Growing struct {
	Start  Members // as it first came
	pieces map[string]*strings.Builder
}

// Append adds to the end of a string member.
func (g *Growing) Append(key, piece string) {
	if g.pieces == nil {
		g.pieces = map[string]*strings.Builder{}
	}
	if g.pieces[key] == nil {
		g.pieces[key] = new(strings.Builder)
		g.pieces[key].WriteString(g.Start.Text(key))
	}
	g.pieces[key].WriteString(piece)
}

// Whole returns the object as it now stands.
func (g *Growing) Whole() Members {
	whole := Members{}
	maps.Copy(whole, g.Start)
	for key, text := range g.pieces {
		whole[key] = rawjson.Must(text.String())
	}
	return whole
}
