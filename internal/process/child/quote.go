package child

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Secrets are values that came from variables.
type Secrets []string

// With returns the secrets and one more, in each form that a child may print
// it: as it is, a line at a time, and escaped for JSON or a URL. Very short values, such
// as "1", are left out: they are no secret, and masking them would garble the rest.
func (s Secrets) With(value string) Secrets {
	escaped, _ := json.Marshal(value)
	forms := append(strings.Split(value, "\n"), value, strings.Trim(string(escaped), `"`), strings.Trim(strconv.Quote(value), `"`))
	for _, form := range append(forms, url.PathEscape(value)) {
		if form = strings.TrimSpace(form); len(form) >= 4 && !slices.Contains(s, form) {
			s = append(s, form)
		}
	}
	// Longest first, or a secret that starts with another would be masked only in part.
	slices.SortFunc(s, func(a, b string) int { return len(b) - len(a) })
	return s
}

// Hide masks the secrets in text.
func (s Secrets) Hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

// copyLines passes on each line of r, with the secrets masked, until r ends. A very long line comes in pieces.
func (s Secrets) copyLines(r io.Reader, pass func([]byte)) {
	for lines := bufio.NewReaderSize(r, 16<<10); ; {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			pass([]byte(s.Hide(string(line))))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// quoteLength is how much of a child's own words a message carries.
const quoteLength = 2000

// Quote prepares a child's output for a message: secrets hidden, and a long middle left out.
func (s Secrets) Quote(output []byte) string {
	text := strings.TrimSpace(s.Hide(string(output)))
	if len(text) > quoteLength {
		text = text[:quoteLength/2] + " … " + text[len(text)-quoteLength/2:]
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
