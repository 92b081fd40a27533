package oauth

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestWhichAddressesALoginMayUse(t *testing.T) {
	const remote, local = "https://mcp.example/", "http://127.0.0.1:1/"
	for _, c := range []struct {
		server, address string
		admitted        bool
	}{
		{remote, "https://id.example/token", true},
		{remote, "http://id.example/token", false},
		{remote, "http://localhost:1/token", false},
		{remote, "https://[::1]/token", false},
		{local, "http://localhost:2/token", true},
		{local, "http://localhost.example/token", false},
		{local, "javascript://localhost/1", false},
	} {
		if _, err := (Server{URL: parsed(c.server)}).checkAddress(c.address); (err == nil) != c.admitted {
			t.Errorf("%s, for %s: got %v", c.address, c.server, err)
		}
	}
}

func TestATokenIsMaskedAcrossReads(t *testing.T) {
	const text, want = "a token-one, token-two-token-one tok token-on", "a ***, ***-*** tok token-on"
	tokens := func() []string { return []string{"token-one", "token-two"} }
	for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		if err := iotest.TestReader(masked(io.NopCloser(source), tokens), []byte(want)); err != nil {
			t.Error(err)
		}
	}
}
