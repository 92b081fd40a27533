package bridge

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/tools/oauth"
)

var silent = slog.New(slog.DiscardHandler)

// dialHTTP gives a connection its endpoint and its transport.
func (c *Client) dialHTTP(conn *connection, kind string) (err error) {
	if conn.endpoint, err = c.site.Endpoint(c.Program()); err != nil {
		return err
	}
	url, headers := conn.endpoint.URL, conn.endpoint.Headers
	tap := &requestTap{next: http.DefaultTransport, onRequest: conn.keepAsWritten}
	web := &http.Client{Transport: tap, CheckRedirect: oauth.SameOrigin}
	if c.server.usesOAuth() {
		tap.next = c.authorize(conn)
	}
	if kind == "sse" {
		tap.onRequest = func(r transport.JSONRPCRequest) { go conn.answerOverSSE(conn.noteCallers(conn.life), web, r) }
		conn.transport, err = transport.NewSSE(url, transport.WithHTTPClient(web),
			transport.WithHeaders(headers), transport.WithResponseTimeout(c.server.Timeout+startTimeout), transport.WithSSELogger(silent))
		return err
	}
	conn.transport, err = transport.NewStreamableHTTP(url,
		transport.WithHTTPBasicClient(web), transport.WithHTTPHeaders(headers), transport.WithHTTPLogger(silent),
		transport.WithContinuousListening()) //nolint:staticcheck // older servers announce changes only there
	return err
}

// explain words a failure: by the connection's end, if that is what it was.
func (conn *connection) explain(err error) error {
	if refused, ok := errors.AsType[*oauth.Error](err); ok {
		conn.server.watchLogin()
		if err = (unauthorized{conn.advice(refused), refused}); refused.Unread {
			return child.NotStarted(err)
		}
		return err
	}
	if conn.life.Err() != nil {
		return errors.New("it " + conn.Ending())
	}
	if _, ok := errors.AsType[*transport.AuthorizationRequiredError](err); ok {
		return child.NotStarted(errors.New(refusedToken("Authorization")))
	}
	return conn.endpoint.Explain(err)
}

// unauthorized is a refusal in words that fit the server's entry.
type unauthorized struct {
	advice string
	cause  *oauth.Error
}

func (u unauthorized) Error() string { return u.advice }
func (u unauthorized) Unwrap() error { return u.cause }

var credentialHeader = regexp.MustCompile(`(?i)auth|token|key`)

func (conn *connection) advice(refused *oauth.Error) string {
	names := slices.Sorted(maps.Keys(conn.endpoint.Headers))
	switch i := slices.IndexFunc(names, credentialHeader.MatchString); {
	case refused.Anonymous && i >= 0 && !refused.Challenge.Leads():
		return refusedToken(names[i])
	case conn.server.site.Copy != nil:
		return `it wants authorization, and a private copy has no logins: give it a token in "headers"`
	case refused.Anonymous && !refused.Challenge.Leads(): // it may have no OAuth at all
		return conn.endpoint.Secrets.Hide(refused.Error()) + `, or give it a token in "headers"`
	}
	return conn.endpoint.Secrets.Hide(refused.Error())
}

func refusedToken(header string) string {
	return fmt.Sprintf("it refused the token in the header %q (HTTP 401): check that it is right and has not expired", header)
}
