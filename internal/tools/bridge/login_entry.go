package bridge

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/oauth"
)

// readOAuth reads an entry's "oauth" key. Other agents have keys of their own in it, and some write only true or false.
func readOAuth(n *conf.Node) oauth.Settings {
	if !n.IsObject() {
		return oauth.Settings{}
	}
	s := oauth.Settings{
		ClientID:          cmp.Or(n.Get("clientId"), n.Get("client_id")).Text(),
		ClientSecret:      cmp.Or(n.Get("clientSecret"), n.Get("client_secret")).Text(),
		ClientMetadataURL: n.Get("clientMetadataUrl").Text(),
		ServerMetadataURL: n.Get("authServerMetadataUrl").Text(),
	}
	if scopes := n.Get("scopes"); scopes.IsList() {
		s.Scopes = scopes.Texts()
	} else {
		s.Scopes = strings.Fields(scopes.Text())
	}
	if port := n.Get("callbackPort"); port.Text() != "" {
		number, err := strconv.ParseUint(port.Text(), 10, 16)
		if s.CallbackPort = int(number); err != nil {
			port.Errorf("expected a port, from 1 to 65535")
		}
	}
	if document := s.ClientMetadataURL; document != "" && !strings.HasPrefix(document, "https://") && !strings.HasPrefix(document, "${") {
		n.Get("clientMetadataUrl").Errorf("expected an address that starts with https://")
	}
	if s.ClientSecret != "" && s.ClientID == "" {
		n.Errorf(`a "clientSecret" needs its "clientId"`)
	}
	return s
}

// oauthTerms puts the "oauth" key under consent where it has power: to send a variable's value, or to choose who gets a login's code.
// Otherwise it adds nothing, so consent that was given while basisd ignored the key still holds.
func oauthTerms(s Server) []string {
	hasPower := s.OAuth.ServerMetadataURL != "" || strings.Contains(string(rawjson.Must(s.OAuth)), "${")
	return launch.Term("oauth", s.OAuth, hasPower && s.usesOAuth())
}

// usesOAuth is false for an entry with an Authorization header.
func (s Server) usesOAuth() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return s.URL != ""
}
