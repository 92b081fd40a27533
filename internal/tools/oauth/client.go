package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// The ways in which a client proves itself at the token endpoint.
const (
	public       = "none"
	secretInAuth = "client_secret_basic"
	secretInForm = "client_secret_post"
)

// client is who basisd is to an authorization server.
type client struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret,omitempty"`
	Method string `json:"token_endpoint_auth_method"`
}

// clientFor chooses a client in the order that the specification prefers.
func (s Server) clientFor(ctx context.Context, a authority, redirect string, scope string) (client, error) {
	const advice = `register an application there with a redirect to http://localhost:PORT/callback, ` +
		`and give its "clientId" and "callbackPort" under "oauth" in the server's entry`
	switch {
	case s.ClientID != "":
		return client{s.ClientID, s.ClientSecret, a.methodFor(s.ClientSecret != "")}, nil
	case s.ClientMetadataURL != "" && a.ClientDocuments:
		return client{ID: s.ClientMetadataURL, Method: public}, nil
	case a.RegisterURL == "":
		return client{}, fmt.Errorf("%s does not register clients by itself: %s", a.Issuer, advice)
	}
	c, err := register(ctx, a, redirect, scope)
	if err != nil {
		return c, fmt.Errorf("%s did not register basisd (%w): try again, or %s", a.Issuer, err, advice)
	}
	return c, nil
}

func (a authority) methodFor(hasSecret bool) string {
	switch {
	case !hasSecret:
		return public
	case len(a.AuthMethods) == 0 || slices.Contains(a.AuthMethods, secretInAuth):
		return secretInAuth
	case slices.Equal(a.AuthMethods, []string{public}):
		return public
	}
	return secretInForm
}

// register makes a client for one login (RFC 7591). An earlier one may have been dropped, which only the browser would be told.
func register(ctx context.Context, a authority, redirect string, scope string) (c client, err error) {
	request := map[string]any{
		"client_name": "basisd", "application_type": "native", "redirect_uris": []string{redirect},
		"grant_types": []string{"authorization_code", "refresh_token"}, "response_types": []string{"code"},
		"token_endpoint_auth_method": a.methodFor(len(a.AuthMethods) > 0 && !slices.Contains(a.AuthMethods, public)),
	}
	if scope != "" {
		request["scope"] = scope
	}
	status, body, err := send(ctx, http.MethodPost, a.RegisterURL, http.Header{"Content-Type": {"application/json"}}, rawjson.Must(request))
	if err != nil {
		return c, err
	}
	if status/100 != 2 || json.Unmarshal(body, &c) != nil || c.ID == "" {
		refused := refusal{Status: status}
		_ = json.Unmarshal(body, &refused) // without it, the status says enough
		return client{}, refused
	}
	c.Method = cmp.Or(c.Method, a.methodFor(c.Secret != ""))
	return c, nil
}
