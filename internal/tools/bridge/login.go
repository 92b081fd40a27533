package bridge

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/oauth"
)

// LoginState is whether a user is signed in to a server.
type LoginState string

// The states of a login.
const (
	NoLogin    LoginState = "" // the server needs none, or has not said
	SignedIn   LoginState = "signed in"
	NeedsLogin LoginState = "needs a login"
)

// LoginState contacts nothing. It knows what is stored, and how the last start went.
func (c *Client) LoginState() LoginState {
	if refused, ok := errors.AsType[*oauth.Error](c.Err()); ok && refused.NeedsLogin {
		return NeedsLogin
	}
	server, _, err := c.loginServer()
	if err != nil {
		return NoLogin
	}
	switch status := server.Status(); {
	case status.Usable:
		return SignedIn
	case status.ID != "":
		return NeedsLogin
	}
	return NoLogin
}

// Login signs the user in to the server.
func (c *Client) Login(ctx context.Context, user oauth.User) (oauth.Kept, error) {
	server, endpoint, err := c.loginServer()
	if err := cmp.Or(err, c.oauthFault); err != nil {
		return oauth.Kept{}, err
	}
	settings, secrets, err := c.oauthSettings()
	if err != nil {
		return oauth.Kept{}, err
	}
	server.Settings = settings
	challenge, unreachable := c.challenge(ctx)
	kept, err := server.Login(ctx, challenge, user)
	switch {
	case err == nil:
		return kept, nil
	case errors.Is(err, oauth.ErrNoLogin) && unreachable != nil:
		return kept, unreachable
	}
	return kept, errors.New(secrets.Hide(endpoint.Secrets.Hide(err.Error())))
}

// Logout is [oauth.Server.Logout].
func (c *Client) Logout(ctx context.Context) (found bool, unrevoked, err error) {
	server, endpoint, err := c.loginServer()
	if err != nil {
		return false, nil, err
	}
	if found, unrevoked, err = server.Logout(ctx); unrevoked != nil {
		unrevoked = endpoint.Explain(unrevoked)
	}
	return found, unrevoked, err
}

// loginServer returns the server as a login knows it, or why it can have none.
func (c *Client) loginServer() (server oauth.Server, endpoint launch.Endpoint, err error) {
	if err := c.unusable(); err != nil {
		return server, endpoint, err
	} else if c.server.URL == "" {
		return server, endpoint, errors.New(`it is a program, and only a server at a "url" has a login: give it a token in "env"`)
	} else if !c.server.usesOAuth() {
		return server, endpoint, errors.New(`its "headers" have an Authorization, which is sent in place of a login: take that out`)
	} else if endpoint, err = c.site.Endpoint(c.Program()); err != nil {
		return server, endpoint, err
	}
	return c.oauthServer(endpoint), endpoint, nil
}

func (c *Client) oauthServer(endpoint launch.Endpoint) oauth.Server {
	address, _ := url.Parse(endpoint.URL) // as Endpoint has done
	settings, _, _ := c.oauthSettings()   // only a login needs them all
	server := oauth.Server{Name: c.server.Name, URL: address, Settings: settings}
	if c.site.Copy == nil {
		server.Folder = c.site.Logins
	}
	return server
}

// oauthSettings expands the entry's "oauth" key.
func (c *Client) oauthSettings() (oauth.Settings, child.Secrets, error) {
	s, v := c.server.OAuth, c.site.Vars(c.Program())
	for _, text := range []*string{&s.ClientID, &s.ClientSecret, &s.ClientMetadataURL, &s.ServerMetadataURL} {
		*text = v.Expand(*text)
	}
	return s, v.Secrets.With(s.ClientSecret), v.Err()
}

// challenge connects with no token, and returns the server's demand for one. Some let anyone get as far as their list of tools.
func (c *Client) challenge(ctx context.Context) (*oauth.Challenge, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, child.TimeoutError(startTimeout))
	defer cancel()
	site := c.site
	site.Logins = ""
	anonymous, _ := Check(site, c.server, c.Program().Origin)
	anonymous.Join(&Hub{})
	defer anonymous.Close()
	conn, err := anonymous.open(ctx)
	if err == nil {
		defer conn.Close()
		_, err = conn.pages(ctx, toolList)
	}
	if refused, ok := errors.AsType[*oauth.Error](err); ok {
		return refused.Challenge, nil
	}
	return nil, err
}
