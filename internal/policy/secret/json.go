package secret

import (
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// MaskJSON masks inside each string of JSON, however that is escaped, and keeps every other byte.
// Text that is not JSON, such as a broken input or a message that quotes one, is also masked as it stands.
func (s *Scanner) MaskJSON(text string) string {
	if s == nil {
		return text
	}
	if !json.Valid([]byte(text)) {
		text = s.Mask(text)
	}
	var b strings.Builder
	done, key := 0, ""
	for start, end := nextString(text, 0); start < end; start, end = nextString(text, end) {
		value := unquote(text[start:end])
		if found := s.findUnder(key, value); len(found) > 0 {
			b.WriteString(text[done:start])
			b.Write(rawjson.Must(masked(value, found)))
			done = end
		}
		if key = ""; strings.HasPrefix(strings.TrimSpace(text[end:min(len(text), end+8)]), ":") {
			key = value
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

// findUnder is find for a member's value, which may be known for a secret only by its key.
func (s *Scanner) findUnder(key, value string) []match {
	for _, f := range formats {
		if f.shape == labelled && len(key) > len("Key") && len(value) >= f.length && strings.Contains(" "+f.prefixes+" ", " "+key+" ") &&
			f.body.spells(value) {
			return []match{{0, len(value), f.kind}}
		}
	}
	return s.find(value)
}

// nextString returns the place of the next string, with its quotes. One that is not closed runs to the end.
func nextString(text string, from int) (start, end int) {
	i := strings.IndexByte(text[from:], '"')
	if i < 0 {
		return 0, 0
	}
	start = from + i
	for end = start + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return start, min(end+1, len(text))
}

func unquote(quoted string) string {
	var value string
	if strings.Contains(quoted, `\`) &&
		(json.Unmarshal([]byte(quoted), &value) == nil || json.Unmarshal([]byte(quoted+`"`), &value) == nil) {
		return value
	}
	return strings.TrimSuffix(quoted[1:], `"`)
}
