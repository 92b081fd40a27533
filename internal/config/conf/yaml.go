package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"gopkg.in/yaml.v3"
)

// maxExpanded bounds a file with its aliases written out, in bytes.
const maxExpanded = 4 * maxSize

func (f *File) parseYAML(data []byte) *Node {
	var root *Node
	r := yamlReader{file: f, budget: maxExpanded, bangs: bangs(data)}
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			f.yamlProblem(data, err)
			return nil
		}
		switch n := r.node(doc.Content[0], 0); {
		case r.budget < 0:
			f.Problems = nil // those under an alias were found once for each copy
			f.problem(0, "nested more than %d levels deep, or its aliases expand to more than %d MiB", maxDepth, maxExpanded>>20)
			return nil
		case n.kind == null:
		case root != nil:
			f.problem(n.line, "a second YAML document starts here: remove the --- and merge the two")
		default:
			root = n
		}
	}
}

// yamlReader converts from yaml.Node rather than decoding, which would turn
// 2026-01-01 into a time, 010 into 8 and 1.10 into 1.1.
type yamlReader struct {
	file   *File
	budget int // bytes left for aliases to expand into
	bangs  map[position]bool
}

func (r *yamlReader) node(y *yaml.Node, depth int) *Node {
	n := &Node{file: r.file, line: y.Line}
	if depth > maxDepth {
		r.budget = -1
	}
	if r.budget -= 8 + len(y.Value); r.budget < 0 {
		return n
	}
	if slip := r.valueSlip(y); slip != "" {
		r.slip(n, y.Line, slip)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return r.node(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range y.Content {
			child := r.node(item, depth+1)
			if isBlank(item) {
				r.slip(child, item.Line, `this item is empty: write "" if that is meant, or put quotes around a # or !`)
			}
			n.append(child)
		}
	case yaml.MappingNode:
		r.mapping(n, y, depth)
	default:
		n.kind, n.text = scalarKind(y), y.Value
	}
	return n
}

func (r *yamlReader) mapping(n *Node, y *yaml.Node, depth int) {
	n.kind = object
	var merged []*Node
	for i := 0; i < len(y.Content); i += 2 {
		key, value := y.Content[i], r.node(y.Content[i+1], depth+1)
		r.budget -= len(key.Value)
		switch slip := keySlip(y, key, y.Content[i+1]); {
		case key.Kind != yaml.ScalarNode:
			r.slip(n, key.Line, "YAML reads {{…}} as a mapping: put quotes around it")
			n.kind, n.text, n.children, n.members = text, "…", nil, nil
			return
		case slip != "":
			r.file.problem(key.Line, "%s", slip)
		case key.Tag != "!!merge":
			n.adopt(key.Value, key.Line, value)
		case value.kind == list:
			merged = append(merged, value.children...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for key, value := range source.Members() {
			if r.budget--; n.members[key] == nil { // a chain of merges copies each key once for each link
				n.adopt(key, value.line, value)
			}
		}
	}
}

// slip records a value that is valid YAML, but not what its writer meant.
func (r *yamlReader) slip(n *Node, line int, message string) {
	if !n.faulted {
		r.file.problem(line, "%s", message)
	}
	n.faulted = true
}

// scalarKind counts as a number only what JSON would; the rest stays text, as written.
func scalarKind(y *yaml.Node) kind {
	switch y.ShortTag() {
	case "!!null":
		return null
	case "!!bool":
		return boolean
	case "!!int", "!!float":
		if json.Valid([]byte(y.Value)) {
			return number
		}
	}
	return text
}
