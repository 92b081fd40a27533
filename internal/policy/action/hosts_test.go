package action_test

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/tool"
)

func TestHosts(t *testing.T) {
	for urls, want := range map[string]string{
		"https://Tickets.Example.:8443/a@b":          "tickets.example",
		"https://a.example:x@b.example?c@d.example":  "b.example",
		"http://[2001:DB8::1]:80/":                   "2001:db8::1",
		"a.example/x//y https://A.example b.example": "a.example b.example",
		"https://me:${KEY}@${Team}.Example:${PORT}/": "${Team}.example",
		"${BASE_URL}/v1":                             "${BASE_URL}",
		"file:///etc/hosts":                          "",
	} {
		if got := action.Of(tool.Plan{URLs: strings.Fields(urls)}, "/w").Hosts; strings.Join(got, " ") != want || got == nil {
			t.Errorf("%s: got %#v, want %s", urls, got, want)
		}
	}
}
