package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 128

// maxValues is how many values there may be in all. One of two bytes takes a hundred times that to decode and validate.
const maxValues = 1 << 20

// Validators do exact arithmetic, so an unbounded number costs unbounded time.
const (
	maxNumberLength = 128
	maxExponent     = 999
)

// Parse checks that data is one JSON value with a single meaning. It returns
// the same text without white space, and the value with json.Number for numbers.
func Parse(data []byte) (json.RawMessage, any, error) {
	if !utf8.Valid(data) {
		return nil, nil, errors.New("not valid UTF-8")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		if strings.Contains(err.Error(), "max depth") {
			return nil, nil, errTooDeep
		}
		return nil, nil, fmt.Errorf("not valid JSON: %w", err)
	}
	p := parser{rest: compact.Bytes()}
	value, err := p.value(0)
	return compact.Bytes(), value, err
}

var errTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)

// parser walks JSON that is known to be valid and compact.
type parser struct {
	rest   []byte
	values int
}

func (p *parser) value(depth int) (any, error) {
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("more than the limit of %d values: send them in several calls, or in a file", maxValues)
	}
	switch p.rest[0] {
	case '{':
		return p.object(depth + 1)
	case '[':
		return p.array(depth + 1)
	case '"':
		return p.text()
	}
	end := bytes.IndexAny(p.rest, ",]}")
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	switch word[0] {
	case 't', 'f':
		return word[0] == 't', nil
	case 'n':
		return nil, nil
	}
	return number(word)
}

// more steps to the next member of a container, or past its end.
func (p *parser) more() bool {
	if c := p.rest[0]; c != ']' && c != '}' {
		p.rest = p.rest[1:] // the opening bracket, or a comma
	}
	if c := p.rest[0]; c == ']' || c == '}' {
		p.rest = p.rest[1:]
		return false
	}
	return true
}

func (p *parser) object(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	members := map[string]any{}
	for p.more() {
		key, err := p.text()
		if err != nil {
			return nil, err
		}
		if _, seen := members[key]; seen {
			return nil, fmt.Errorf("the key %.64q appears twice in one object", key)
		}
		p.rest = p.rest[1:] // the colon
		if members[key], err = p.value(depth); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (p *parser) array(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	items := []any{}
	for p.more() {
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (p *parser) text() (string, error) {
	escaped := false
	end := 1
	for ; p.rest[end] != '"'; end++ {
		if p.rest[end] != '\\' {
			continue
		}
		escaped = true
		// Go reads half a surrogate pair as U+FFFD; other languages keep it.
		if r := escapedRune(p.rest[end:]); utf16.IsSurrogate(r) {
			if utf16.DecodeRune(r, escapedRune(p.rest[end+6:])) == utf8.RuneError {
				return "", fmt.Errorf("%s is half of a surrogate pair", p.rest[end:end+6])
			}
			end += 6
		}
		end++
	}
	quoted := p.rest[:end+1]
	p.rest = p.rest[end+1:]
	if !escaped {
		return string(quoted[1:end]), nil
	}
	var s string
	err := json.Unmarshal(quoted, &s)
	return s, err
}

// escapedRune reads a leading \uXXXX, or returns zero.
func escapedRune(b []byte) rune {
	if !bytes.HasPrefix(b, []byte(`\u`)) {
		return 0
	}
	n, _ := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(n)
}

func number(word []byte) (any, error) {
	inRange := len(word) <= maxNumberLength
	if e := bytes.IndexAny(word, "eE"); inRange && e >= 0 {
		exponent, err := strconv.Atoi(string(word[e+1:]))
		inRange = err == nil && -maxExponent <= exponent && exponent <= maxExponent
	}
	if !inRange {
		return nil, fmt.Errorf("the number %.24s is out of range: the limits are %d characters and an exponent of %d",
			word, maxNumberLength, maxExponent)
	}
	return json.Number(word), nil
}
