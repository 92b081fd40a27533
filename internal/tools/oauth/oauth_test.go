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

func TestAnEscapedTokenIsMasked(t *testing.T) {
	tokens := func() []string { return []string{"/ab+cd/ef="} }
	for text, want := range map[string]string{
		`"\/ab\u002Bcd\/ef\u003d"`:             `"***"`,
		`"\"\\\/ab\\u002bcd\\/ef=\""`:          `"\"***\""`,
		`"\u002f\u0061b+cd/ef= /ab+cd/ef="`:    `"*** ***"`,
		`?t=%2Fab%2Bcd%2fef%3D&`:               `?t=***&`,
		`"\/ab\u002Ccd\/ef= 5% \\ \n" /ab\u00`: `"\/ab\u002Ccd\/ef= 5% \\ \n" /ab\u00`,
	} {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if err := iotest.TestReader(masked(io.NopCloser(source), tokens), []byte(want)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestACommandCanBePasted(t *testing.T) {
	const want = `basisd servers login 'my docs' --scope a:b --scope '$(c)' --scope \!d`
	if got := (Server{Name: "my docs"}).command("login", "a:b", "$(c)", "!d"); got != want {
		t.Error(got)
	}
}
