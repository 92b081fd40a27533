package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object whose values keep their bytes, and whose keys match only exactly.
type Object map[string]json.RawMessage

// Members splits an object. It refuses a repeated key, which another reader might settle the other way.
func Members(data []byte) (Object, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || !json.Valid(data) {
		return nil, errors.New("something other than one JSON object")
	}
	o, err := LeadingMembers(data)
	if err != nil {
		return nil, err
	}
	return o, nil
}

// LeadingMembers is Members for text that may be broken or cut short. The member in which it breaks off is null.
// The values are only split off, so whatever is wrong inside them is for their reader to find.
func LeadingMembers(data []byte) (o Object, repeated error) {
	o, d := Object{}, jsontext.NewDecoder(bytes.NewBuffer(data), Lenient)
	if open, _ := d.ReadToken(); open.Kind() != '{' {
		return o, nil
	}
	for token, _ := d.ReadToken(); token.Kind() == '"'; token, _ = d.ReadToken() {
		key := token.String()
		if o[key] != nil {
			repeated = fmt.Errorf("an object with %.32q twice", key)
		}
		value, err := d.ReadValue()
		if o[key] = json.RawMessage(value.Clone()); err != nil {
			o[key] = json.RawMessage("null")
			break
		}
	}
	return o, repeated
}

// Has reports whether a member is there, and not null.
func (o Object) Has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// Text returns a member that is a string, or else "".
func (o Object) Text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

// Texts returns a member that is a list of strings, or else nil.
func (o Object) Texts(key string) (list []string) {
	if json.Unmarshal(o[key], &list) != nil {
		return nil
	}
	return list
}

// Without returns a copy that lacks the given members, and those that are null.
func (o Object) Without(keys ...string) Object {
	rest := Object{}
	for key, value := range o {
		if o.Has(key) && !slices.Contains(keys, key) {
			rest[key] = value
		}
	}
	return rest
}

// With returns an object to be encoded: these members, and others over them.
func (o Object) With(others map[string]any) map[string]any {
	all := make(map[string]any, len(o)+len(others))
	for key, value := range o {
		all[key] = value
	}
	maps.Copy(all, others)
	return all
}

// Rename gives a member another key, if there is such a member.
func (o Object) Rename(from, to string) {
	if value, ok := o[from]; ok {
		delete(o, from)
		o[to] = value
	}
}
