package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// node is one value of a JSON text, by its place there. Edits splice the text,
// which is the only way to keep all of it, and leave every node out of date.
type node struct {
	text   string
	value  *hujson.Value
	parent *node
	key    string // in an object
	start  int    // of the key, if there is one
	items  []*node
}

func parseJSON(text string) (*node, error) {
	value, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line end
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root := &node{text: text, value: &value, start: value.StartOffset}
	root.grow()
	return root, nil
}

func (n *node) grow() {
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		for i, m := range v.Members {
			key := m.Name.Value.(hujson.Literal).String()
			n.items = append(n.items, &node{value: &v.Members[i].Value, key: key, start: m.Name.StartOffset})
		}
	case *hujson.Array:
		for i, e := range v.Elements {
			n.items = append(n.items, &node{value: &v.Elements[i], start: e.StartOffset})
		}
	}
	for _, item := range n.items {
		item.text, item.parent = n.text, n
		item.grow()
	}
}

// get follows keys down through objects. It returns nil where one is missing.
func (n *node) get(keys ...string) *node {
	if n == nil || len(keys) == 0 {
		return n
	}
	for _, item := range n.items {
		if item.key == keys[0] {
			return item.get(keys[1:]...)
		}
	}
	return nil
}

// expect checks that a node, if it is there, is an object ('{') or an array ('['), and means one thing.
func (n *node) expect(kind hujson.Kind, name string) error {
	if n == nil {
		return nil
	}
	if n.value.Value.Kind() != kind {
		return fmt.Errorf("line %d: %s must be %s", n.line(), name, map[hujson.Kind]string{'{': "an object", '[': "an array"}[kind])
	}
	seen := map[string]bool{}
	for _, item := range n.items {
		if kind == '{' && seen[item.key] && item.key != "//" { // which people use for comments
			return fmt.Errorf("line %d: %q is there twice", item.line(), item.key)
		}
		seen[item.key] = true
	}
	return nil
}

func (n *node) line() int { return 1 + strings.Count(n.text[:n.start], "\n") }

// string returns a string's value, or else "".
func (n *node) string() string {
	if n == nil || n.value.Value.Kind() != '"' {
		return ""
	}
	return n.value.Value.(hujson.Literal).String()
}

// source returns a value as it is written, or else "".
func (n *node) source() string {
	if n == nil {
		return ""
	}
	return n.text[n.value.StartOffset:n.value.EndOffset]
}

// inside returns the text between the brackets.
func (n *node) inside() string { return n.text[n.value.StartOffset+1 : n.value.EndOffset-1] }

// comma returns where the comma after an item is, or -1.
func (n *node) comma() int {
	if siblings := n.parent.items; n == siblings[len(siblings)-1] && n.value.AfterExtra == nil {
		return -1
	}
	return n.value.EndOffset + len(n.value.AfterExtra)
}

// quote spells a value as a person would, with < > & left as they are.
func quote(value any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only ever values of our own
	return strings.TrimSpace(b.String())
}

// parseSettings parses a file that must be an object, as must its key. An empty file is an empty object.
func parseSettings(text, key string) (*node, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}" + lineEnd(text)
	}
	root, err := parseJSON(text)
	if err == nil {
		err = errors.Join(root.expect('{', "the file"), root.get(key).expect('{', key))
	}
	return root, err
}

func (n *node) hasTrailingComma() bool {
	return len(n.items) > 0 && n.items[len(n.items)-1].comma() >= 0 || slices.ContainsFunc(n.items, (*node).hasTrailingComma)
}

// hasComment looks for a slash that is in no string.
func (n *node) hasComment() bool {
	bare := n.value.Clone()
	bare.Minimize()
	return strings.Count(n.text, "/") > bytes.Count(bare.Pack(), []byte("/"))
}
