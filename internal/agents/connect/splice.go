package connect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// put returns the text with a value added at the end of a path of keys, whose
// missing objects it makes. If the whole path is there, it must lead to an array.
func (n *node) put(value string, keys ...string) string {
	if len(keys) == 0 {
		return n.add("", value)
	}
	if next := n.get(keys[0]); next != nil {
		return next.put(value, keys[1:]...)
	}
	for _, key := range slices.Backward(keys[1:]) {
		value = "{" + quote(key) + ":" + value + "}"
	}
	return n.add(keys[0], value)
}

// add returns the text with one more item, laid out like its neighbours.
func (n *node) add(key, value string) string {
	eol, unit, outer := lineEnd(n.text), n.indentUnit(), indentAt(n.text, n.start)
	inner := outer + unit
	var last *node
	if len(n.items) > 0 {
		if last = n.items[len(n.items)-1]; strings.Contains(n.text[n.value.StartOffset:last.start], "\n") {
			inner = indentAt(n.text, last.start)
		}
	}
	closing := n.value.EndOffset - 1
	at := len(strings.TrimRight(n.text[:closing], " \t"))

	var item, after string
	switch {
	case n.text[at-1] == '\n': // the closing bracket has a line of its own
		at = len(strings.TrimSuffix(n.text[:at-1], "\r"))
		item = eol + inner + spread(key, value, eol+inner, unit)
	case last == nil && (n.parent == nil || strings.Contains(strings.TrimSpace(n.text), "\n")):
		item, after = eol+inner+spread(key, value, eol+inner, unit), eol+outer
	case strings.Contains(n.text, `": `):
		item = " " + spread(key, value, " ", "")
	case key != "":
		item = quote(key) + ":" + value
	default:
		item = value
	}

	head := n.text[:at]
	if last != nil && last.comma() >= 0 {
		item += "," // the file likes trailing commas
	} else if last != nil {
		head = head[:last.value.EndOffset] + "," + head[last.value.EndOffset:]
	}
	return head + item + after + n.text[at:]
}

// spread lays out an item, with a break wherever a new line would start.
func spread(key, value, lineBreak, unit string) string {
	var b bytes.Buffer
	if key != "" {
		b.WriteString(quote(key) + ": ")
	}
	_ = json.Indent(&b, []byte(value), "", unit) // our own constants
	return strings.ReplaceAll(b.String(), "\n", lineBreak)
}

// set returns the text with another value in this one's place.
func (n *node) set(value string) string {
	return n.text[:n.value.StartOffset] + value + n.text[n.value.EndOffset:]
}

// cut returns the text without an item, and without the containers that held
// nothing else, not even a comment. If that takes the root, it returns "".
func (n *node) cut() string {
	if n.parent == nil {
		if around := n.set(""); strings.TrimSpace(around) != "" {
			return n.set("{}")
		}
		return ""
	}
	start, end, comma := n.start, n.value.EndOffset, n.comma()
	if len(n.parent.items) == 1 && strings.Trim(strings.Replace(n.parent.inside(), n.text[start:end], "", 1), ", \t\r\n") == "" {
		return n.parent.cut()
	}
	head, tail := strings.TrimRight(n.text[:start], " \t"), n.text[end:]
	if i := slices.Index(n.parent.items, n); comma >= 0 {
		tail = n.text[end:comma] + n.text[comma+1:]
	} else if i > 0 {
		comma = n.parent.items[i-1].comma()
		head = head[:comma] + head[comma+1:]
	}
	// Its line goes too, unless something else is on it, which a comment above would swallow.
	if rest, _, _ := strings.Cut(tail, "\n"); strings.TrimSpace(rest) == "" {
		head = strings.TrimSuffix(strings.TrimSuffix(head, "\n"), "\r")
	}
	return head + tail
}

// indentUnit returns how far the file indents one level.
func (n *node) indentUnit() string {
	for n.parent != nil {
		n = n.parent
	}
	for _, item := range n.items {
		if unit, ok := strings.CutPrefix(indentAt(n.text, item.start), indentAt(n.text, n.start)); ok && unit != "" {
			return unit
		}
	}
	return "  "
}

// indentAt returns the indentation of the line that holds an offset.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
