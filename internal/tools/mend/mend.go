// Package mend repairs the JSON Schemas that MCP servers give their tools. A model's API
// checks every tool's schema on every request, so one that is invalid can cost a user all the others.
//
// A repair says what the author plainly meant, or else drops the keyword. The server still checks its own input.
package mend

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// maxSize bounds the work, which grows with a schema's references times its definitions. No model has room for a larger one.
const maxSize = 1 << 20

// Schema returns a schema with its faults repaired, and says what they were. One with no fault comes back byte for byte.
func Schema(schema json.RawMessage) (mended json.RawMessage, faults []string, err error) {
	if len(schema) > maxSize {
		return nil, nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	} else if _, _, err := rawjson.Parse(schema); err != nil {
		return nil, nil, err
	}
	root, err := hujson.Parse(schema)
	if err != nil {
		return nil, nil, err
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, nil, fmt.Errorf("it is %s, and not an object", kindOf(root))
	}
	m := &mender{draft: draftOf(textOf(member(top, "$schema")))}
	// A dropped keyword can take with it what a reference leads to.
	for known := -1; known < len(m.faults); {
		known, m.targets, m.seen = len(m.faults), targetsIn(top), map[*hujson.Object]bool{}
		m.schema(top, place{})
	}
	if len(m.faults) == 0 {
		return schema, nil, nil
	}
	root.Minimize()
	return root.Pack(), m.faults, nil
}

// draftOf returns the number of the draft that a "$schema" names. MCP's default is 2020-12.
func draftOf(uri string) int {
	for name, number := range map[string]int{"/draft-04/": 4, "/draft-06/": 6, "/draft-07/": 7, "/2019-09/": 2019} {
		if strings.Contains(uri, name) {
			return number
		}
	}
	return 2020
}

type mender struct {
	draft   int
	targets targets
	seen    map[*hujson.Object]bool
	faults  []string
}

// place is where in the document a schema is.
type place struct {
	path string
	base string // the URI that its references start from
}

func (p place) in(step string) place { return place{p.path + "/" + step, p.base} }

func (m *mender) fault(at place, format string, args ...any) {
	m.faults = append(m.faults, fmt.Sprintf("%.120q ", strings.TrimPrefix(at.path, "/"))+fmt.Sprintf(format, args...))
}

func (m *mender) schema(o *hujson.Object, at place) {
	if m.seen[o] {
		return
	}
	m.seen[o], at.base = true, baseOf(o, at.base)
	var dropped []string
	for i := range o.Members {
		key, value, before := textOf(&o.Members[i].Name), &o.Members[i].Value, len(m.faults)
		if why := m.keyword(key, value, at.in(key)); why != "" {
			m.fault(at.in(key), "%s", why)
			dropped = append(dropped, key)
		}
		// A repair can let a subschema match more, and under these keywords that would refuse good input.
		switch repaired := len(m.faults) > before; {
		case repaired && key == "oneOf" && member(o, "anyOf") == nil && !slices.Contains(dropped, key):
			o.Members[i].Name.Value = hujson.String("anyOf")
		case repaired && (key == "oneOf" || key == "not" || key == "if"):
			dropped = append(dropped, key)
		}
	}
	o.Members = slices.DeleteFunc(o.Members, func(e hujson.ObjectMember) bool { return slices.Contains(dropped, textOf(&e.Name)) })
}

// subschema mends a value that stands where a schema must, and reports whether it is one.
func (m *mender) subschema(v *hujson.Value, at place) bool {
	if o, ok := v.Value.(*hujson.Object); ok {
		m.schema(o, at)
		return true
	}
	return isBool(v)
}

// entry is subschema for a value that has to stay, since its name or its position means something.
func (m *mender) entry(v *hujson.Value, at place) {
	if m.subschema(v, at) {
		return
	}
	m.fault(at, "is %s, and not a schema", kindOf(*v))
	if meant := typeMeant(v); v.Value.Kind() == '"' && meant != "" {
		set(v, map[string]string{"type": meant})
	} else {
		set(v, struct{}{})
	}
}

func member(o *hujson.Object, key string) *hujson.Value {
	for i := range o.Members {
		if textOf(&o.Members[i].Name) == key {
			return &o.Members[i].Value
		}
	}
	return nil
}

// textOf returns a string's text, and "" for any other value or none.
func textOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

func isBool(v *hujson.Value) bool { return v.Value.Kind() == 't' || v.Value.Kind() == 'f' }

func set(v *hujson.Value, to any) { *v, _ = hujson.Parse(rawjson.Must(to)) }

func kindOf(v hujson.Value) string {
	return map[hujson.Kind]string{
		'n': "null", 't': "true", 'f': "false", '0': "a number", '"': "a string", '[': "a list", '{': "an object",
	}[v.Value.Kind()]
}
