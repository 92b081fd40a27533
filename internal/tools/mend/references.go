package mend

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/tailscale/hujson"
)

// targets are the parts of a document that have a URI: the whole, and those with an "$id" or an anchor.
type targets map[string]*hujson.Object

// rootURI stands in for the address of a document that gives itself none.
const rootURI = "mem://tool/schema"

func targetsIn(top *hujson.Object) targets {
	t := targets{baseOf(top, ""): top}
	t.collect(top, "")
	return t
}

func (t targets) collect(v hujson.ValueTrimmed, base string) {
	switch v := v.(type) {
	case *hujson.Array:
		for _, e := range v.Elements {
			t.collect(e.Value, base)
		}
	case *hujson.Object:
		base = baseOf(v, base)
		t[base] = cmp.Or(t[base], v)
		_, older, _ := strings.Cut(idOf(v), "#") // how an anchor was written before 2019
		for _, anchor := range []string{older, textOf(member(v, "$anchor")), textOf(member(v, "$dynamicAnchor"))} {
			if anchor != "" {
				t[base+"#"+anchor] = v
			}
		}
		for _, e := range v.Members {
			t.collect(e.Value.Value, base)
		}
	}
}

func idOf(o *hujson.Object) string { return textOf(member(o, "$id")) }

// baseOf returns the URI that a schema's references start from, given that of the schema around it.
func baseOf(o *hujson.Object, outer string) string {
	base := cmp.Or(outer, rootURI)
	if id := idOf(o); id != "" {
		if own, _, ok := resolve(base, id); ok {
			return own
		}
	}
	return base
}

func resolve(base, reference string) (document, fragment string, ok bool) {
	to, err := url.Parse(reference)
	if err != nil {
		return "", "", false
	} else if strings.HasPrefix(reference, "#") {
		return base, to.Fragment, true
	}
	from, _ := url.Parse(base)
	to = from.ResolveReference(to)
	fragment, to.Fragment = to.Fragment, ""
	return to.String(), fragment, true
}

// reference says why a reference leads to no schema. Nobody fetches another document, though all have the drafts' own.
func (m *mender) reference(v *hujson.Value, at place) (why string) {
	if v.Value.Kind() != '"' {
		return unless(false, v, "a string")
	}
	document, fragment, ok := resolve(at.base, textOf(v))
	switch root := m.targets[document]; {
	case !ok:
	case strings.HasPrefix(document, "http://json-schema.org/draft"), strings.HasPrefix(document, "https://json-schema.org/draft"):
		return ""
	case root == nil:
	case fragment != "" && fragment[0] != '/':
		if m.targets[document+"#"+fragment] != nil {
			return ""
		}
	default:
		// It may lead under a keyword that nothing else looks into, as OpenAPI's "components".
		if target := (&hujson.Value{Value: root}).Find(fragment); target != nil && m.subschema(target, place{fragment, document}) {
			return ""
		}
	}
	return fmt.Sprintf("leads to %.120q, which is no schema in this one", textOf(v))
}
