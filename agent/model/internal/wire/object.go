package wire

import (
	"maps"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Object is a JSON object in a request. The SDKs' own types would reorder schemas and lose members that they do not know.
type Object = map[string]any

// Growing is an object whose strings arrive in pieces. The zero value is empty.
type Growing struct {
	Start  rawjson.Object // as it first came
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
func (g *Growing) Whole() rawjson.Object {
	whole := rawjson.Object{}
	maps.Copy(whole, g.Start)
	for key, text := range g.pieces {
		whole[key] = rawjson.Must(text.String())
	}
	return whole
}
