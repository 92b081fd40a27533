package console

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"github.com/basisd/basisd/internal/text/plain"
)

// member is one of a JSON object's.
type member struct {
	Name  string
	Value json.RawMessage
}

// members lists an object's in their order. Anything else is one member with no name.
func members(raw json.RawMessage) (all []member) {
	d := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := d.Token(); opening != json.Delim('{') {
		return []member{{Value: raw}}
	}
	for d.More() {
		name, _ := d.Token()
		var m member
		if m.Name, _ = name.(string); d.Decode(&m.Value) != nil {
			return []member{{Value: raw}}
		}
		all = append(all, m)
	}
	return all
}

// Shown is the value as one line of JSON. A string of several lines is shown as those lines, if it can then be taken for no other.
func (m member) Shown() string {
	var text string
	_ = json.Unmarshal(m.Value, &text)
	if strings.Index(strings.TrimRight(text, "\n"), "\n") > 0 && !strings.ContainsFunc(text, unseenInText) { // <pre> drops a first newline
		return text
	}
	var compact bytes.Buffer
	if json.Compact(&compact, m.Value) != nil {
		return spell(string(m.Value))
	}
	return spell(compact.String())
}

// unseen reports whether a character shows as nothing, or could be taken for a space or for a damaged one.
func unseen(r rune) bool {
	const brailleBlank = 0x2800
	return !unicode.IsPrint(r) || r == unicode.ReplacementChar || r == brailleBlank ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func unseenInText(r rune) bool { return unseen(r) && r != '\n' && r != '\t' }

// spell writes unseen characters as escapes. The text's own backslashes must be escaped already, as JSON's are.
func spell(text string) string {
	var b strings.Builder
	for _, r := range plain.Line(text) {
		if unseen(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// exact is a name or an argument as it is, or quoted if it could be taken for another.
func exact(text string) string {
	if strings.HasPrefix(text, `"`) || strings.ContainsFunc(text, unseen) {
		return spell(strconv.Quote(text))
	}
	return text
}

// word is exact for one of a command's words, whose ends must show.
func word(text string) string {
	if text == "" || strings.Contains(text, " ") {
		return spell(strconv.Quote(text))
	}
	return exact(text)
}

// gist is an input's values on one short line.
func gist(raw json.RawMessage) string {
	var words []string
	for _, m := range members(raw) {
		var text string
		var list []string
		switch {
		case json.Unmarshal(m.Value, &text) == nil:
		case json.Unmarshal(m.Value, &list) == nil:
			for _, item := range list {
				text = strings.TrimLeft(text+" "+word(plain.Cut(item, 80)), " ")
				if len(text) > 400 {
					break
				}
			}
		default:
			text = m.Name + "=" + string(m.Value)
		}
		words = append(words, plain.Cut(text, 80))
	}
	return plain.Cut(strings.Join(words, " · "), 120)
}
