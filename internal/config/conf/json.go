package conf

import (
	"bytes"
	"regexp"

	"github.com/tailscale/hujson"
)

// maxDepth bounds recursion in the parsers. Schemas have a lower limit of their own.
const maxDepth = 1000

// One that is never closed matches to the end, or each later one would scan that far again.
var stringOrComment = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"?|//[^\n]*|/\*.*?(?:\*/|$)`)

func (f *File) parseJSON(data []byte) *Node {
	if tooDeep(data) {
		f.problem(0, "nested more than %d levels deep", maxDepth)
		return nil
	}
	data = append(data, '\n') // a comment on the last line needs its newline
	if hujson.Extra(data).IsValid() {
		return nil // only white space and comments
	}
	value, err := hujson.Parse(data)
	if err != nil {
		f.jsonProblem(data, err)
		return nil
	}
	r := jsonReader{file: f, data: data, line: 1}
	return r.node(value)
}

// tooDeep stands in front of hujson, which recurses without a bound.
func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth {
		return false
	}
	depth := 0
	for _, c := range stringOrComment.ReplaceAll(data, nil) {
		switch c {
		case '[', '{':
			if depth++; depth > maxDepth {
				return true
			}
		case ']', '}':
			depth--
		}
	}
	return false
}

// jsonReader converts values in file order, counting lines as it goes.
type jsonReader struct {
	file         *File
	data         []byte
	offset, line int
}

func (r *jsonReader) node(v hujson.Value) *Node {
	r.line += bytes.Count(r.data[r.offset:v.StartOffset], []byte("\n"))
	r.offset = v.StartOffset
	n := &Node{file: r.file, line: r.line}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.kind = object
		for _, member := range v.Members {
			key := r.node(member.Name)
			n.adopt(key.text, key.line, r.node(member.Value))
		}
	case *hujson.Array:
		n.kind = list
		for _, element := range v.Elements {
			n.append(r.node(element))
		}
	case hujson.Literal:
		n.kind, n.text = literalKinds[v.Kind()], v.String()
	}
	return n
}

var literalKinds = map[hujson.Kind]kind{'n': null, 't': boolean, 'f': boolean, '0': number, '"': text}
