package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/model/internal/history"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// calls puts tool calls together from their pieces. An endpoint may leave out the index or the id, or give every call the same.
type calls struct {
	all    []*call
	latest map[string]*call // by what its pieces are known by
}

type call struct {
	id, name  string
	arguments []byte
	extra     rawjson.Object
}

func (cs *calls) add(piece rawjson.Object) {
	var function rawjson.Object
	_ = json.Unmarshal(piece["function"], &function) // a piece may have none
	id, name, arguments := piece.Text("id"), function.Text("name"), function.Text("arguments")
	if bytes.HasPrefix(function["arguments"], []byte("{")) { // an object, where its text belongs
		arguments = string(function["arguments"])
	}
	key := "id " + id // without an id either, that is the last call
	if piece.Has("index") {
		key = "index " + string(piece["index"])
	}
	c := cs.latest[key]
	if c == nil || name != "" && c.endsBefore(id, name, arguments) {
		c = &call{extra: rawjson.Object{}}
		cs.all = append(cs.all, c)
	}
	if cs.latest == nil {
		cs.latest = map[string]*call{}
	}
	cs.latest[key], cs.latest["id "+id], cs.latest["id "] = c, c, c
	c.id, c.name, c.arguments = cmp.Or(c.id, id), cmp.Or(c.name, name), append(c.arguments, arguments...)
	maps.Copy(c.extra, piece.Without("index", "id", "type", "function"))
}

// endsBefore reports whether a piece with a name starts another call. Some endpoints repeat the name in every piece.
func (c *call) endsBefore(id, name, arguments string) bool {
	if id != "" && c.id != "" && id != c.id || c.name != "" && name != c.name {
		return true
	}
	return strings.HasPrefix(arguments, "{") && bytes.HasSuffix(c.arguments, []byte("}")) && json.Valid(c.arguments)
}

func (cs *calls) parts() (parts []history.Part) {
	for _, c := range cs.all {
		call := model.Call{ID: c.id, Name: c.name, Arguments: string(c.arguments)}
		parts = append(parts, history.Part{Kind: history.Call, Call: call, Extra: c.extra})
	}
	return parts
}
