package oauth

import (
	"encoding/hex"
	"io"
	"slices"
)

// remember adds a token to those that are masked. An older server answers every request on one stream, which outlives a token.
func (t *Transport) remember(token string) {
	const kept, shortest = 4, 8 // to mask a shorter one would garble the rest
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(token) >= shortest && !slices.Contains(t.sent, token) {
		t.sent = append([]string{token}, t.sent[:min(len(t.sent), kept-1)]...)
	}
}

func (t *Transport) tokens() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sent
}

// masked returns a body with *** for each token, since a server may quote its request in a result or an error.
func masked(body io.ReadCloser, tokens func() []string) io.ReadCloser {
	return &mask{ReadCloser: body, tokens: tokens}
}

type mask struct {
	io.ReadCloser
	tokens func() []string
	text   []byte
	held   int // the end of text, which may turn out to be the start of a token
	err    error
}

func (m *mask) Read(p []byte) (int, error) {
	for len(m.text) == m.held && m.err == nil && len(p) > 0 {
		var n int
		n, m.err = m.ReadCloser.Read(p)
		m.text, m.held = append(m.text, p[:n]...), 0
		tokens := m.tokens()
		for _, token := range tokens {
			m.text = hide(m.text, token)
		}
		for _, token := range tokens {
			if m.err == nil {
				m.held = max(m.held, overlap(m.text, token))
			}
		}
	}
	n := copy(p, m.text[:len(m.text)-m.held])
	if m.text = m.text[n:]; len(m.text) > 0 {
		return n, nil
	}
	return n, m.err
}

// hide puts *** for the token, in place: no spelling of a token is shorter than that.
func hide(text []byte, token string) []byte {
	kept, from := text[:0], 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != token[0] && c != '\\' && c != '%' {
			continue
		}
		if n := spelt(text[i:], token); n > 0 {
			kept, from = append(append(kept, text[from:i]...), "***"...), i+n
			i = from - 1
		}
	}
	return append(kept, text[from:]...)
}

// overlap returns the length of the longest end of text that starts the token.
func overlap(text []byte, token string) int {
	for n := min(len(text), len(token)*(maxBackslashes+len("u0000"))); n > 0; n-- {
		if spelt(text[len(text)-n:], token) == cutShort {
			return n
		}
	}
	return 0
}

const (
	cutShort       = -1
	maxBackslashes = 7 // JSON in a JSON string has more of them at each level
)

// spelt returns how much of the start of text is the token, each of whose characters may be escaped for JSON or a URL.
// That is 0 if it is something else, and cutShort if text ends too soon to tell.
func spelt(text []byte, token string) (n int) {
	for _, c := range []byte(token) {
		start := n
		for n < len(text) && text[n] == '\\' && c != '\\' && n-start < maxBackslashes {
			n++
		}
		var escape string // what comes before the character's two hex digits
		switch {
		case n == len(text):
			return cutShort
		case text[n] == c && (n == start || c == '/' || c == '"'):
			n++
			continue
		case n > start:
			escape = "u00"
		default:
			escape = "%"
		}
		if have := text[n:min(len(text), n+len(escape))]; string(have) != escape[:len(have)] {
			return 0
		}
		if n += len(escape) + 2; n > len(text) {
			return cutShort
		}
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[n-2:n]); err != nil || decoded[0] != c {
			return 0
		}
	}
	return n
}
