package agents

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

const bom = "\uFEFF"

// object is a JSON object whose values keep their bytes, and whose keys match only exactly.
type object map[string]json.RawMessage

// message is a JSON object to be written.
type message = map[string]any

func readObject(data []byte) (object, error) {
	return rawjson.Members(bytes.TrimLeft(data, bom+" \t\r\n"))
}

// objectOf is readObject for a value that may well be something else, for which it gives nil.
func objectOf(data []byte) object {
	o, _ := readObject(data)
	return o
}

// salvage returns the members that a broken or cut object starts with. The one in which it breaks off is null.
func salvage(data []byte) object {
	o, decoder := object{}, json.NewDecoder(bytes.NewReader(bytes.TrimLeft(data, bom)))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return o
	}
	for {
		token, _ := decoder.Token()
		key, ok := token.(string)
		if !ok {
			return o
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			o[key] = json.RawMessage("null")
			return o
		}
		o[key] = value
	}
}

// rename gives a member another key, if there is such a member.
func (o object) rename(from, to string) {
	if value, ok := o[from]; ok {
		delete(o, from)
		o[to] = value
	}
}

// unwrap replaces an object that has been put into a string with the object.
func (o object) unwrap(key string) {
	if text, ok := textOf(o[key]); ok && objectOf([]byte(text)) != nil {
		o[key] = json.RawMessage(strings.TrimLeft(text, bom+" \t\r\n"))
	}
}

// has reports whether a key is there, and not null.
func (o object) has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// text returns the string at a key, or "".
func (o object) text(key string) string {
	s, _ := textOf(o[key])
	return s
}

// texts returns the list of strings at a key, or nil.
func (o object) texts(key string) []string {
	var list []string
	if json.Unmarshal(o[key], &list) != nil {
		return nil
	}
	return list
}

func textOf(value json.RawMessage) (s string, ok bool) {
	ok = bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &s) == nil
	return s, ok
}

// sameValue reports whether two values differ only in how they are spelt.
func sameValue(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	_, x, errA := rawjson.Parse(a)
	_, y, errB := rawjson.Parse(b)
	return errA == nil && errB == nil && bytes.Equal(rawjson.Must(x), rawjson.Must(y))
}
