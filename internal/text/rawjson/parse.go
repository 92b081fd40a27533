package rawjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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
	p := parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	value, err := p.value()
	if err == nil && len(bytes.TrimLeft(data[p.InputOffset():], " \t\r\n")) == 0 {
		var c compactor
		return c.append(make([]byte, 0, len(data)), data), value, nil
	}
	return nil, nil, cmp.Or(malformed(data), ambiguous(data, err))
}

// malformed reads refused text again, for the standard library's plainer words.
func malformed(data []byte) error {
	if !utf8.Valid(data) {
		return errors.New("not valid UTF-8")
	}
	err := json.Compact(&bytes.Buffer{}, data)
	if err != nil && strings.Contains(err.Error(), "max depth") {
		return errTooDeep
	} else if err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return nil
}

// ambiguous words the parser's error for text that is valid JSON.
func ambiguous(data []byte, err error) error {
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("the key %.64q appears twice in one object", bad.JSONPointer.LastToken())
	} else if ok { // all that is left; Go reads it as U+FFFD, and other languages keep it
		return fmt.Errorf("%.6s is half of a surrogate pair", data[bad.ByteOffset:])
	}
	return err
}

var errTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)

// parser builds a value within the limits.
type parser struct {
	*jsontext.Decoder
	values int
}

func (p *parser) value() (any, error) {
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("more than the limit of %d values: send them in several calls, or in a file", maxValues)
	}
	token, err := p.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return nil, err
	case p.StackDepth() > MaxDepth:
		return nil, errTooDeep
	case kind == '{':
		return p.object()
	case kind == '[':
		return p.array()
	case kind == '"':
		return token.String(), nil
	case kind == '0':
		return number(token.String())
	}
	return token.Bool(), nil
}

func (p *parser) object() (any, error) {
	members := map[string]any{}
	for {
		token, err := p.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		key := token.String() // before the next read spoils the token
		if members[key], err = p.value(); err != nil {
			return nil, err
		}
	}
}

func (p *parser) array() (any, error) {
	items := []any{}
	for p.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := p.ReadToken()
	return items, err
}

func number(word string) (any, error) {
	inRange := len(word) <= maxNumberLength
	if e := strings.IndexAny(word, "eE"); inRange && e >= 0 {
		exponent, err := strconv.Atoi(word[e+1:])
		inRange = err == nil && -maxExponent <= exponent && exponent <= maxExponent
	}
	if !inRange {
		return nil, fmt.Errorf("the number %.24s is out of range: the limits are %d characters and an exponent of %d",
			word, maxNumberLength, maxExponent)
	}
	return json.Number(word), nil
}
