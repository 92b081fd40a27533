package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

func (f *File) parseYAML(data []byte) *Node {
	var root *Node
	r := yamlReader{file: f, budget: 4 * MaxSize}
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
			f.problem(0, "nested too deeply, or its aliases expand to more than %d MiB", 4*MaxSize>>20)
			return nil
		case n.kind == null:
		case root != nil:
			f.problem(n.line, "a second YAML document starts here: remove the --- and merge the two")
		default:
			root = n
		}
	}
}

var (
	yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

	// yamlHints name the usual causes of the parser's terse errors.
	yamlHints = []struct {
		line *regexp.Regexp
		hint string
	}{
		{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
		{regexp.MustCompile(`^ *\x{a0}`), "the indentation has no-break spaces: type plain ones"},
		{regexp.MustCompile(`[\[,]\s*[^\s"',\[]*(\$\{|\{\{)`), "put quotes around a value that has {{…}} or ${…}"},
		{regexp.MustCompile(`([\[,]|: |- )\s*\*`), "put quotes around a value that starts with *"},
		{regexp.MustCompile(`: [^"'{\[].*: `), `put quotes around a value that has ": " in it`},
	}
)

// yamlProblem reports a syntax error. The parser's own line is often that of
// the enclosing block, so this finds the shortest start of the file that fails the same way.
func (f *File) yamlProblem(data []byte, err error) {
	what := yamlPrefix.ReplaceAllString(err.Error(), "")
	lines := bytes.SplitAfter(bytes.TrimRight(data, "\r\n"), []byte("\n"))
	low, high := 0, len(lines)-1
	for low < high {
		middle := (low + high) / 2
		if err := yaml.Unmarshal(bytes.Join(lines[:middle+1], nil), new(yaml.Node)); err != nil && strings.HasSuffix(err.Error(), what) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	message := fmt.Sprintf("not valid YAML: %.200s", what)
	for _, h := range yamlHints {
		if h.line.Match(lines[low]) {
			message += "; " + h.hint
			break
		}
	}
	f.problem(low+1, "%s", message)
}

// yamlReader converts from yaml.Node rather than decoding, which would turn
// 2026-01-01 into a time, 010 into 8 and 1.10 into 1.1.
type yamlReader struct {
	file   *File
	budget int // bytes left for aliases to expand into
}

func (r *yamlReader) node(y *yaml.Node, depth int) *Node {
	n := &Node{file: r.file, line: y.Line}
	if depth > maxDepth {
		r.budget = -1
	}
	if r.budget -= 8 + len(y.Value); r.budget < 0 {
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		return r.node(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range y.Content {
			n.append(r.node(item, depth+1))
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
		switch {
		case key.Kind != yaml.ScalarNode:
			r.file.problem(key.Line, "YAML reads {{…}} as a mapping: put quotes around it")
			n.kind, n.text = text, "…"
			return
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
			if n.members[key] == nil {
				n.adopt(key, value.line, value)
			}
		}
	}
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
