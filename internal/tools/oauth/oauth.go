// Package oauth signs a user in to an MCP server, keeps the tokens, and puts them on the requests to that server.
//
// [Server.Login] alone reads metadata. It stores the endpoints with the tokens, so nothing
// that a server or an entry says later can send a refresh token anywhere else.
package oauth

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Folder returns where a data folder keeps its logins.
func Folder(dataDir string) string { return filepath.Join(dataDir, "logins") }

// Settings is an entry's "oauth" key.
type Settings struct {
	ClientID          string   `json:"clientId,omitempty"`
	ClientSecret      string   `json:"clientSecret,omitempty"`
	ClientMetadataURL string   `json:"clientMetadataUrl,omitempty"`
	ServerMetadataURL string   `json:"authServerMetadataUrl,omitempty"`
	CallbackPort      int      `json:"callbackPort,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
}

// Server is an MCP server that a user can sign in to. Its URL and its ClientID say which login is its own.
type Server struct {
	Name   string // only for messages
	URL    *url.URL
	Folder string // of the logins
	Settings
}

// Error is a request that failed for want of a token that the server takes. It says what to do, and holds no secret.
type Error struct {
	Challenge  *Challenge // nil unless the server answered
	NeedsLogin bool       // trying again will not help
	Anonymous  bool       // there was no login to try
	Unread     bool       // it was a POST, so the server has not acted on its message

	message string
}

func (e *Error) Error() string { return e.message }

func (s Server) needsLogin(why string, scopes ...string) *Error {
	return &Error{NeedsLogin: true, message: fmt.Sprintf("%s: run `%s`", why, s.command("login", scopes...))}
}

func (s Server) command(verb string, scopes ...string) string {
	command := "basisd servers " + verb + " " + shellWord(s.Name)
	for _, scope := range scopes {
		command += " --scope " + shellWord(scope)
	}
	return command
}

// shellWord quotes a word for a command that the user will paste. A scope is the server's own text.
func shellWord(word string) string {
	parts := strings.Split(word, "!") // Quote is for scripts, in which ! expands no history
	for i, part := range parts {
		if part != "" {
			parts[i], _ = syntax.Quote(part, syntax.LangBash) // only a NUL fails, and no argument can have one
		}
	}
	return strings.Join(parts, `\!`)
}
