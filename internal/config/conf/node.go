package conf

import (
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/text/spell"
)

type kind int

const (
	null kind = iota
	boolean
	number
	text
	list
	object
)

var kindNames = [...]string{"nothing", "true or false", "a number", "text", "a list", "an object"}

// Node is one value in a file. A nil Node is an absent value, and reads as zero.
// An accessor that meets the wrong type records a problem and returns zero,
// so a reader of a format needs no error handling.
type Node struct {
	file     *File
	line     int
	kind     kind
	text     string // of a scalar
	parent   *Node
	key      string // under which the parent holds it
	children []*Node
	members  map[string]*Node
	faulted  bool
}

func (n *Node) append(child *Node) {
	child.parent, child.key = n, strconv.Itoa(len(n.children))
	n.children = append(n.children, child)
}

func (n *Node) adopt(key string, line int, child *Node) {
	if first := n.members[key]; first != nil {
		n.file.problem(line, "%.64q is already set on line %d: keep one", key, first.line)
		return
	}
	if n.members == nil {
		n.members = map[string]*Node{}
	}
	n.append(child)
	child.key, child.line, n.members[key] = key, line, child
}

// Origin says where the value is.
func (n *Node) Origin() Origin { return Origin{n.file.Scope, n.file.Path, n.line} }

// Errorf records a problem with the value. Only its first counts: later ones follow from it.
func (n *Node) Errorf(format string, args ...any) {
	if n.faulted {
		return
	}
	n.faulted = n.kind != object
	n.file.problem(n.line, "%s", strings.TrimPrefix(n.path()+": ", ": ")+fmt.Sprintf(format, args...))
}

func (n *Node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == list:
		return n.parent.path() + "[" + n.key + "]"
	}
	return strings.TrimPrefix(fmt.Sprintf("%s.%.64s", n.parent.path(), n.key), ".")
}

// Nearest returns the value at a path of keys and indexes, or the last one on the way that exists.
func (n *Node) Nearest(path ...string) *Node {
	for _, step := range path {
		child := n.members[step]
		if i, err := strconv.Atoi(step); n.kind == list && err == nil && 0 <= i && i < len(n.children) {
			child = n.children[i]
		}
		if child == nil {
			break
		}
		n = child
	}
	return n
}

// is reports whether the value is of a kind, and records a problem if it is of another.
func (n *Node) is(want kind) bool {
	if n == nil || n.kind == null {
		return false
	}
	if n.kind != want {
		n.Errorf("expected %s, found %s", kindNames[want], kindNames[n.kind])
	}
	return n.kind == want
}

// IsObject reports whether the value is an object.
func (n *Node) IsObject() bool { return n != nil && n.kind == object }

// IsList reports whether the value is a list.
func (n *Node) IsList() bool { return n != nil && n.kind == list }

// Object checks that the value is an object with no keys but these. It returns the value, or nil.
func (n *Node) Object(keys ...string) *Node {
	if n != nil && n.kind == null && n.parent != nil {
		n.Errorf("expected an object, found nothing: check the indentation of the lines below")
	}
	if !n.is(object) {
		return nil
	}
	for _, member := range n.children {
		if !slices.Contains(keys, member.key) {
			member.Errorf("unknown key; %s", spell.Hint(member.key, keys))
		}
	}
	return n
}

// Get returns an object's member, or nil if it is absent or null.
func (n *Node) Get(key string) *Node {
	if n == nil || n.members[key] == nil || n.members[key].kind == null {
		return nil
	}
	return n.members[key]
}

// Members yields an object's members in file order.
func (n *Node) Members() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if !n.is(object) {
			return
		}
		for _, member := range n.children {
			if !yield(member.key, member) {
				return
			}
		}
	}
}

// Items returns a list's values.
func (n *Node) Items() []*Node {
	if !n.is(list) {
		return nil
	}
	return n.children
}

// Len counts a list's values, or an object's members.
func (n *Node) Len() int {
	if n == nil {
		return 0
	}
	return len(n.children)
}

// Text returns any scalar as it was written, so 010 in a command stays 010.
func (n *Node) Text() string {
	if n == nil || n.kind > text && !n.is(text) {
		return ""
	}
	return n.text
}

// Texts returns a list of scalars. It is nil only if the value is absent or wrong.
func (n *Node) Texts() []string {
	if !n.is(list) {
		return nil
	}
	texts := make([]string, len(n.children))
	for i, item := range n.children {
		texts[i] = item.Text()
	}
	return texts
}

// Patterns returns a list of globs.
func (n *Node) Patterns() []string {
	for _, item := range n.Items() {
		if _, err := path.Match(item.Text(), ""); err != nil {
			item.Errorf("%q is not a valid pattern: use a name, with * and ? as wildcards", item.Text())
		}
	}
	return n.Texts()
}

// TextMap returns an object of scalars.
func (n *Node) TextMap() map[string]string {
	if !n.is(object) {
		return nil
	}
	texts := make(map[string]string, len(n.children))
	for key, value := range n.Members() {
		texts[key] = value.Text()
	}
	return texts
}

// Bool returns true or false.
func (n *Node) Bool() bool { return n.is(boolean) && strings.EqualFold(n.text, "true") }

// Millis returns a time given in milliseconds.
func (n *Node) Millis() time.Duration {
	if n == nil {
		return 0
	}
	const day = 24 * 60 * 60 * 1000
	ms, err := strconv.ParseFloat(n.Text(), 64)
	if valid := err == nil && ms >= 1 && ms <= day && ms == float64(int64(ms)); !valid {
		n.Errorf("expected whole milliseconds from 1 to %d, such as 5000; found %.32q", day, n.text)
		return 0
	}
	return time.Duration(ms) * time.Millisecond
}

// JSON returns the value as compact JSON, with its key order and its digits.
func (n *Node) JSON() json.RawMessage {
	if n == nil {
		return nil
	}
	return n.appendJSON(nil)
}

func (n *Node) appendJSON(out []byte) []byte {
	switch n.kind {
	case null:
		return append(out, "null"...)
	case boolean:
		return strconv.AppendBool(out, n.Bool())
	case number:
		return append(out, n.text...)
	case text:
		return append(out, rawjson.Must(n.text)...)
	}
	brackets := "[]"
	if n.kind == object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == object {
			out = append(append(out, rawjson.Must(child.key)...), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}
