package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ErrNoLogin is a server that has neither asked for a token nor said where to get one.
var ErrNoLogin = errors.New("it does not ask for a login")

// resource is a server's protected resource metadata (RFC 9728).
type resource struct {
	ID      string   `json:"resource"`
	Issuers []string `json:"authorization_servers"`
	Scopes  []string `json:"scopes_supported"`
}

// authority is an authorization server's metadata (RFC 8414).
type authority struct {
	Issuer          string   `json:"issuer"`
	AuthorizeURL    string   `json:"authorization_endpoint"`
	TokenURL        string   `json:"token_endpoint"`
	RegisterURL     string   `json:"registration_endpoint"`
	RevokeURL       string   `json:"revocation_endpoint"`
	Scopes          []string `json:"scopes_supported"`
	PKCE            []string `json:"code_challenge_methods_supported"`
	AuthMethods     []string `json:"token_endpoint_auth_methods_supported"`
	ClientDocuments bool     `json:"client_id_metadata_document_supported"`
	SendsIssuer     bool     `json:"authorization_response_iss_parameter_supported"`
}

// discover finds who issues the server's tokens. The challenge is nil if the server has made none.
func (s Server) discover(ctx context.Context, challenge *Challenge) (r resource, a authority, err error) {
	described, err := s.firstDocument(ctx, &r, s.resourceAddresses(challenge)...)
	switch {
	case err != nil:
		return r, a, fmt.Errorf("reading the server's metadata: %w", err)
	case !described && challenge == nil && s.ServerMetadataURL == "":
		return r, a, ErrNoLogin
	case !described: // under revision 2025-03-26, a server is its own issuer
		r = resource{ID: origin(s.URL) + s.URL.EscapedPath(), Issuers: []string{origin(s.URL)}}
	case !covers(r.ID, s.URL):
		return r, a, fmt.Errorf("its metadata is for another server, %.200q: if that is the one you mean, use it as the url", r.ID)
	case len(r.Issuers) == 0 && s.ServerMetadataURL == "":
		return r, a, errors.New(`its metadata names no authorization server: give one as "authServerMetadataUrl", under "oauth"`)
	}
	if s.ServerMetadataURL != "" {
		a, err = s.configuredAuthority(ctx)
	} else {
		a, err = s.authorityAt(ctx, r.Issuers[0], !described)
	}
	if err == nil {
		err = s.checkAuthority(a)
	}
	return r, a, err
}

func (s Server) resourceAddresses(challenge *Challenge) []string {
	root := origin(s.URL) + "/.well-known/oauth-protected-resource"
	addresses := []string{root + trimmedPath(s.URL), root}
	if challenge != nil && challenge.metadataURL != "" {
		addresses = slices.Insert(addresses, 0, challenge.metadataURL)
	}
	return slices.Compact(addresses)
}

func trimmedPath(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// covers reports whether a resource is the server, or a path above it. A token for any other could be spent there by the server.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && origin(u) == origin(server) && strings.HasPrefix(trimmedPath(server)+"/", trimmedPath(u)+"/")
}

func (s Server) configuredAuthority(ctx context.Context) (a authority, err error) {
	found, err := s.firstDocument(ctx, &a, s.ServerMetadataURL)
	if err == nil && !found {
		err = fmt.Errorf("%s has no metadata", s.ServerMetadataURL)
	}
	if err != nil {
		return a, fmt.Errorf(`reading "authServerMetadataUrl": %w`, err)
	}
	return a, nil
}

// authorityAt reads an issuer's metadata. Only an older server may have none, and then has its endpoints at fixed paths.
func (s Server) authorityAt(ctx context.Context, issuer string, older bool) (a authority, err error) {
	u, err := s.checkAddress(issuer)
	if err != nil {
		return a, fmt.Errorf("its authorization server: %w", err)
	}
	root, path := origin(u), trimmedPath(u)
	found, err := s.firstDocument(ctx, &a, slices.Compact([]string{
		root + "/.well-known/oauth-authorization-server" + path,
		root + "/.well-known/openid-configuration" + path,
		root + path + "/.well-known/openid-configuration",
	})...)
	switch {
	case err != nil:
		return a, fmt.Errorf("reading its authorization server's metadata: %w", err)
	case !found && older:
		return authority{
			Issuer: issuer, AuthorizeURL: root + "/authorize", TokenURL: root + "/token",
			RegisterURL: root + "/register", PKCE: []string{"S256"},
		}, nil
	case !found:
		const format = `its authorization server, %s, has no metadata: give its address as "authServerMetadataUrl", under "oauth"`
		return a, fmt.Errorf(format, issuer)
	case older && covers(root, parsed(a.Issuer)): // nobody has named the issuer, so it may have any path there
	case strings.TrimSuffix(a.Issuer, "/") != strings.TrimSuffix(issuer, "/"):
		return a, fmt.Errorf("the metadata of its authorization server, %s, is that of another issuer, %.200q", issuer, a.Issuer)
	}
	return a, nil
}

func parsed(address string) *url.URL {
	u, _ := url.Parse(address)
	return cmp.Or(u, &url.URL{})
}

func (s Server) checkAuthority(a authority) error {
	for _, address := range []string{a.Issuer, a.AuthorizeURL, a.TokenURL, cmp.Or(a.RegisterURL, a.Issuer), cmp.Or(a.RevokeURL, a.Issuer)} {
		if _, err := s.checkAddress(address); err != nil {
			return fmt.Errorf("in its authorization server's metadata, %w", err)
		}
	}
	if !slices.Contains(a.PKCE, "S256") {
		return fmt.Errorf("its authorization server, %s, does not offer PKCE with S256, which MCP requires", a.Issuer)
	}
	return nil
}
