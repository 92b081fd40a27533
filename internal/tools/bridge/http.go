package bridge

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"

	"github.com/mark3labs/mcp-go/client/transport"
)

var silent = slog.New(slog.DiscardHandler)

// dialHTTP gives a connection its endpoint and its transport.
func (c *Client) dialHTTP(conn *connection, kind string) (err error) {
	if conn.endpoint, err = c.site.Endpoint(c.Program()); err != nil {
		return err
	}
	url, headers := conn.endpoint.URL, conn.endpoint.Headers
	if kind == "sse" {
		conn.transport, err = transport.NewSSE(url,
			transport.WithHeaders(headers), transport.WithResponseTimeout(c.server.Timeout+startTimeout), transport.WithSSELogger(silent))
		return err
	}
	conn.transport, err = transport.NewStreamableHTTP(url, transport.WithHTTPHeaders(headers), transport.WithHTTPLogger(silent),
		transport.WithContinuousListening()) //nolint:staticcheck // older servers announce changes only there
	return err
}

// explain words a failure: by the connection's end, if that is what it was.
func (conn *connection) explain(err error) error {
	if conn.life.Err() != nil {
		return errors.New("it " + conn.Ending())
	}
	if _, ok := errors.AsType[*transport.AuthorizationRequiredError](err); ok {
		return conn.unauthorized()
	}
	return conn.endpoint.Explain(err)
}

var credentialHeader = regexp.MustCompile(`(?i)auth|token|key`)

func (conn *connection) unauthorized() error {
	for _, name := range slices.Sorted(maps.Keys(conn.endpoint.Headers)) {
		if credentialHeader.MatchString(name) {
			return fmt.Errorf("it refused the token in the header %q (HTTP 401): check that it is right and has not expired", name)
		}
	}
	return errors.New(`it wants authorization: give it a token in "headers", since OAuth is not bridged`)
}
