package agents

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

const bom = "\uFEFF"

type object = rawjson.Object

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
	o, _ := rawjson.LeadingMembers(bytes.TrimLeft(data, bom))
	return o
}

// unwrap replaces an object that has been put into a string with the object.
func unwrap(o object, key string) {
	if text, ok := textOf(o[key]); ok && objectOf([]byte(text)) != nil {
		o[key] = json.RawMessage(strings.TrimLeft(text, bom+" \t\r\n"))
	}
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
