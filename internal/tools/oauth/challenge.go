package oauth

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
)

// Challenge is what a server's WWW-Authenticate header says about bearer tokens.
type Challenge struct {
	metadataURL string
	scopes      []string
	code        string
}

// Leads reports whether the challenge says where to sign in, as a server that only takes a key does not.
func (c *Challenge) Leads() bool { return c.metadataURL != "" }

// challengePart matches a scheme, or a parameter with its value.
var challengePart = regexp.MustCompile(`([\w-]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

func challengeOf(header http.Header, tokens child.Secrets) *Challenge {
	c, scheme := &Challenge{}, ""
	for _, part := range challengePart.FindAllStringSubmatch(tokens.Hide(strings.Join(header.Values("WWW-Authenticate"), ", ")), -1) {
		switch name, value := strings.ToLower(part[1]), strings.ReplaceAll(part[3], `\`, "")+part[4]; {
		case part[2] == "":
			scheme = name
		case scheme != "bearer":
		case name == "resource_metadata":
			c.metadataURL = value
		case name == "scope":
			c.scopes = scopesOf(value)
		case name == "error":
			c.code = value
		}
	}
	return c
}

// validScope is RFC 6749's grammar, less the backtick.
var validScope = regexp.MustCompile(`^[!#-\[\]-_a-~]+$`)

// scopesOf splits lists of scopes, and keeps each valid one once.
func scopesOf(lists ...string) (scopes []string) {
	const most, longest = 200, 200 // so that they fit in a message
	for scope := range strings.FieldsSeq(strings.Join(lists, " ")) {
		if len(scopes) < most && len(scope) <= longest && validScope.MatchString(scope) && !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
