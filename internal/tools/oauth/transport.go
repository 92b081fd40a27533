package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// restAfterFailure keeps what retries by itself from asking an issuer without end.
const restAfterFailure = 30 * time.Second

// Transport is an http.RoundTripper that adds a server's token, if there is a login.
// Where the server wants another token than it can get, it returns an [*Error] in place of the response.
type Transport struct {
	server Server
	store  *store // nil if it uses no login
	warn   func(string)

	life       context.Context
	stop       context.CancelFunc
	refreshing sync.WaitGroup

	mu     sync.Mutex
	closed bool
	latest *refresh
	futile time.Time // when the server last refused a token that had just been renewed
	sent   []string  // the last few tokens
}

// Transport returns the server's transport. If the server has no Folder, that sends no token. Close it when done.
func (s Server) Transport(warn func(string)) *Transport {
	t := &Transport{server: s, warn: warn}
	if s.Folder != "" {
		t.store = s.store()
	}
	t.life, t.stop = context.WithCancel(context.Background())
	return t
}

// Close waits for a refresh that is under way, so that the process does not end with the new tokens unstored.
func (t *Transport) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.stop()
	t.refreshing.Wait()
}

// RoundTrip sends a request. If that is refused with 401, so that nothing has run, it renews the token and sends it once more.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != origin(t.server.URL) {
		return http.DefaultTransport.RoundTrip(request)
	}
	if request.Body != nil {
		defer request.Body.Close() // each attempt has its own, from GetBody
	}
	response, err := t.exchange(request)
	if e, ok := errors.AsType[*Error](err); ok {
		own := *e // requests share a refresh's error
		own.Unread = request.Method == http.MethodPost
		return nil, &own
	}
	return response, err
}

func (t *Transport) exchange(request *http.Request) (*http.Response, error) {
	l, err := t.load(request.Context())
	renewed := l != nil && l.due()
	if renewed {
		l, err = t.renewFor(request, l)
	}
	for ; err == nil; renewed = true {
		response, challenge, failure := t.send(request, l)
		switch {
		case challenge == nil:
			return response, failure
		case response.StatusCode == http.StatusForbidden:
			return nil, t.lacksScope(l, challenge)
		case l == nil || l.Refresh == "" || !t.worthRenewing(renewed):
			return nil, t.unauthorized(l, challenge)
		}
		l, err = t.renewFor(request, l)
	}
	return nil, err
}

// renewFor does not try again at once for a GET, which is a stream that reopens by itself every second.
func (t *Transport) renewFor(request *http.Request, l *login) (*login, error) {
	if err := t.justFailed(l); err != nil && request.Method == http.MethodGet {
		return nil, err
	}
	return t.renew(request.Context(), l)
}

// worthRenewing is asked after a 401. A server that refuses a new token will refuse the next one too.
func (t *Transport) worthRenewing(justRenewed bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if justRenewed {
		t.futile = time.Now()
	}
	return time.Since(t.futile) > restAfterFailure
}

func (t *Transport) load(ctx context.Context) (*login, error) {
	if t.store == nil {
		return nil, nil
	}
	l, err := t.store.load(ctx)
	if _, locked := errors.AsType[keyringError](err); locked {
		const format = "the key to its login is in the keyring (%v): unlock that, or run `%s --no-keyring`"
		return nil, &Error{message: fmt.Sprintf(format, err, t.server.command("login"))}
	} else if err != nil {
		return nil, t.server.needsLogin(fmt.Sprintf("its login cannot be read (%v)", err))
	}
	return l, nil
}

// send makes one attempt. If the answer is about the token, it returns the challenge, and has closed the body.
func (t *Transport) send(original *http.Request, l *login) (_ *http.Response, _ *Challenge, err error) {
	request := original.Clone(original.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	if l != nil && l.Access != "" {
		request.Header.Set("Authorization", "Bearer "+l.Access)
		t.remember(l.Access)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusForbidden {
		challenge := challengeOf(response.Header, t.tokens())
		if status == http.StatusUnauthorized || challenge.code == "insufficient_scope" {
			_ = response.Body.Close()
			return response, challenge, nil
		}
	}
	response.Body, response.ContentLength = masked(response.Body, t.tokens), -1
	return response, nil, nil
}

func (t *Transport) unauthorized(l *login, challenge *Challenge) (e *Error) {
	switch {
	case l == nil:
		e = t.server.needsLogin("it needs a login")
	case l.Access == "":
		e = t.server.needsLogin(l.ending())
	default:
		e = t.server.needsLogin("it no longer takes the token of its login (HTTP 401)")
	}
	e.Challenge, e.Anonymous = challenge, l == nil
	return e
}

func (t *Transport) lacksScope(l *login, challenge *Challenge) *Error {
	asked := func(scope string) bool { return l != nil && slices.Contains(l.Scopes, scope) }
	missing := slices.DeleteFunc(slices.Clone(challenge.scopes), asked)
	e := t.server.needsLogin("it needs a login with more permissions", missing...)
	if len(missing) == 0 && l != nil { // the same login again would end the same way
		const format = "the account that is signed in lacks a permission (HTTP 403, scope %q): ask the server's owner for it, then run `%s`"
		e = &Error{message: fmt.Sprintf(format, strings.Join(challenge.scopes, " "), t.server.command("login"))}
	}
	e.Challenge, e.Anonymous = challenge, l == nil
	return e
}
