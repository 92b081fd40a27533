package oauth

import (
	"bytes"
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
			m.text = bytes.ReplaceAll(m.text, []byte(token), []byte("***"))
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

// overlap returns the length of the longest end of text that starts the token.
func overlap(text []byte, token string) int {
	for n := min(len(text), len(token)-1); n > 0; n-- {
		if string(text[len(text)-n:]) == token[:n] {
			return n
		}
	}
	return 0
}
