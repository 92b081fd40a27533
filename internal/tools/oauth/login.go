package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// User is the person who signs in.
type User struct {
	Scopes    []string // to ask for, besides those that the server names
	NoKeyring bool

	// Visit sends them to the page where they sign in. It must not wait for them.
	Visit func(page string, scopes []string)
	// Pasted carries the addresses at which a browser on another machine has ended, and Retry is told why one is of no use.
	Pasted <-chan string
	Retry  func(error)
}

// Kept says where a login is stored.
type Kept struct {
	File      string
	NoKeyring error // why the file is not encrypted with a key in the keyring; nil if it is
}

// Login signs the user in, and stores the tokens in place of any earlier ones. The challenge is nil if the server has made none.
func (s Server) Login(ctx context.Context, challenge *Challenge, user User) (Kept, error) {
	kept, err := s.login(ctx, challenge, user)
	refused, _ := errors.AsType[refusal](err)
	if _, down := errors.AsType[unanswered](err); down || refused.Status >= http.StatusInternalServerError {
		err = fmt.Errorf("%w: if the address is right, try again later", err)
	}
	return kept, err
}

func (s Server) login(ctx context.Context, challenge *Challenge, user User) (Kept, error) {
	if _, err := s.checkAddress(origin(s.URL)); err != nil {
		return Kept{}, err
	}
	r, a, err := s.discover(ctx, challenge)
	if err != nil {
		return Kept{}, err
	}
	g := grant{Issuer: a.Issuer, Resource: r.ID, TokenURL: a.TokenURL, RevokeURL: a.RevokeURL, Added: scopesOf(user.Scopes...)}
	switch earlier, _ := s.store().load(ctx); { // one that cannot be read is simply replaced
	case earlier == nil:
	case earlier.Issuer == a.Issuer:
		g.Added = scopesOf(slices.Concat(earlier.Added, g.Added)...)
	case s.ClientID != "":
		const format = `its authorization server was %s, and is now %s: if its "clientId" is meant for that one, run ` + "`%s` first"
		return Kept{}, fmt.Errorf(format, earlier.Issuer, a.Issuer, s.command("logout"))
	}
	g.Scopes = s.scopesFor(challenge, r, a, g.Added)
	if g, err = s.authorize(ctx, a, g, user); err != nil {
		return Kept{}, err
	}
	return s.store().replace(ctx, g, user.NoKeyring)
}

// scopesFor asks for as little as will do: what the entry names, or else the challenge, or else the server's metadata.
func (s Server) scopesFor(challenge *Challenge, r resource, a authority, added []string) []string {
	scopes := s.Scopes
	if len(scopes) == 0 && challenge != nil {
		scopes = challenge.scopes
	}
	if len(scopes) == 0 {
		scopes = r.Scopes
	}
	scopes = slices.Concat(scopes, added)
	if len(scopes) > 0 && slices.Contains(a.Scopes, offline) { // alone, it would take the place of the issuer's defaults
		scopes = append(scopes, offline)
	}
	return scopesOf(scopes...)
}

// offline is the scope that asks for a refresh token.
const offline = "offline_access"

// authorize runs the authorization code flow, with PKCE.
func (s Server) authorize(ctx context.Context, a authority, g grant, user User) (grant, error) {
	back, err := listen(s.CallbackPort, rand.Text())
	if err != nil {
		return g, err
	}
	defer back.close()
	if g.Client, err = s.clientFor(ctx, a, back.address, strings.Join(g.Scopes, " ")); err != nil {
		return g, err
	}
	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.Resource)}
	if slices.Contains(g.Scopes, offline) { // OpenID Connect ignores that scope without this
		options = append(options, oauth2.ApprovalForce)
	}
	page := oauth2.Config{ClientID: g.Client.ID, RedirectURL: back.address, Scopes: g.Scopes}
	page.Endpoint.AuthURL = a.AuthorizeURL
	user.Visit(page.AuthCodeURL(back.state, options...), g.Scopes)

	answer, err := back.await(ctx, user)
	if err != nil {
		return g, err
	}
	code, err := a.codeIn(answer)
	if err != nil {
		return g, err
	}
	form := url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {back.address}}
	if g, err = g.redeem(ctx, form); err != nil {
		return g, fmt.Errorf("%s gave no token (%w)", a.Issuer, err)
	}
	return g, nil
}

// codeIn checks who has answered (RFC 9207) before it believes anything else in the answer.
func (a authority) codeIn(answer url.Values) (string, error) {
	switch {
	case (a.SendsIssuer || answer.Has("iss")) && answer.Get("iss") != a.Issuer:
		return "", fmt.Errorf("the browser's answer is from the issuer %.200q, and not from %s", answer.Get("iss"), a.Issuer)
	case answer.Has("error"):
		refused := refusal{Code: answer.Get("error"), Description: answer.Get("error_description")}
		return "", fmt.Errorf("%s refused the login (%w)", a.Issuer, refused)
	case answer.Get("code") == "":
		return "", fmt.Errorf("%s sent the browser back with no code", a.Issuer)
	}
	return answer.Get("code"), nil
}

// Logout forgets the login, if there is one, and asks its issuer to revoke the tokens. unrevoked says why that was not done.
func (s Server) Logout(ctx context.Context) (found bool, unrevoked, err error) {
	if s.Status().ID == "" {
		return false, nil, nil
	}
	last, unreadable, err := s.store().remove(ctx)
	if err != nil || last == nil || last.Access == "" {
		return true, unreadable, err
	}
	return true, last.revoke(ctx), nil
}
