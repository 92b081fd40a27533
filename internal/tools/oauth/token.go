package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/basisd/basisd/internal/process/child"
)

// grant is the tokens of one login, with all that is needed to renew them.
type grant struct {
	Issuer    string   `json:"issuer"`
	Resource  string   `json:"resource"`
	TokenURL  string   `json:"token_endpoint"`
	RevokeURL string   `json:"revocation_endpoint,omitempty"`
	Client    client   `json:"client"`
	Scopes    []string `json:"scopes,omitempty"`       // those asked for
	Added     []string `json:"added_scopes,omitempty"` // of those, the ones that the user named

	Access  string    `json:"access_token,omitempty"`
	Refresh string    `json:"refresh_token,omitempty"`
	RenewAt time.Time `json:"renew_at,omitzero"`
}

func (g grant) due() bool {
	return g.Refresh != "" && !g.RenewAt.IsZero() && time.Now().After(g.RenewAt)
}

var fitsHeader = regexp.MustCompile(`^[!-~]+$`)

// redeem returns the grant with the tokens that a form gets at the token endpoint.
func (g grant) redeem(ctx context.Context, form url.Values) (grant, error) {
	// Of the library's requests, only this one takes "resource" with any type of grant.
	form.Set("resource", g.Resource)
	request := clientcredentials.Config{ClientID: g.Client.ID, TokenURL: g.TokenURL, EndpointParams: form}
	request.AuthStyle = oauth2.AuthStyleInParams
	if g.Client.Method != public {
		request.ClientSecret = g.Client.Secret
	}
	if g.Client.Method == secretInAuth {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
	switch {
	case err != nil:
		return g, g.withoutSecrets(err, form)
	case strings.EqualFold(token.Type(), "dpop"), !fitsHeader.MatchString(token.AccessToken):
		return g, errors.New("its answer is not a bearer token")
	}
	g.Access, g.Refresh, g.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), token.Expiry
	if !g.RenewAt.IsZero() { // a little early, or it could expire on its way
		g.RenewAt = g.RenewAt.Add(-min(30*time.Second, time.Until(g.RenewAt)/10))
	}
	return g, nil
}

// withoutSecrets rewords the library's error, which quotes an answer that may quote our request.
func (g grant) withoutSecrets(err error, form url.Values) error {
	secrets := child.Secrets{}.With(g.Access).With(g.Refresh).With(g.Client.Secret).With(form.Get("code")).With(form.Get("code_verifier"))
	if r, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal{r.Response.StatusCode, secrets.Hide(r.ErrorCode), secrets.Hide(r.ErrorDescription)}
	}
	return errors.New(secrets.Quote([]byte(strings.TrimPrefix(plainly(err).Error(), "oauth2: "))))
}

// revoke asks the issuer to end the grant (RFC 7009).
func (g grant) revoke(ctx context.Context) error {
	if g.RevokeURL == "" {
		return fmt.Errorf("%s has no way to revoke them", g.Issuer)
	}
	for _, token := range []string{g.Refresh, g.Access} {
		if token == "" {
			continue
		}
		form := url.Values{"token": {token}, "client_id": {g.Client.ID}}
		request := http.Request{Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
		switch g.Client.Method {
		case secretInAuth:
			request.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(g.Client.Secret))
		case secretInForm:
			form.Set("client_secret", g.Client.Secret)
		}
		status, _, err := send(ctx, http.MethodPost, g.RevokeURL, request.Header, []byte(form.Encode()))
		if err != nil {
			return err
		}
		// An issuer need not revoke access tokens, which soon expire.
		if status/100 != 2 && token == cmp.Or(g.Refresh, g.Access) {
			return fmt.Errorf("%s answered HTTP %d", g.RevokeURL, status)
		}
	}
	return nil
}
