package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// refresh is one renewal of a login's tokens, which all the requests that need it share.
type refresh struct {
	stale *login
	began time.Time
	done  chan struct{}
	fresh *login // nil after a logout
	err   error
}

// renew returns the login that follows a stale one. The work goes on if ctx ends:
// once an issuer has rotated the refresh token, its answer is the only copy.
func (t *Transport) renew(ctx context.Context, stale *login) (*login, error) {
	t.mu.Lock()
	r := t.latest
	if r == nil || r.stale != stale || isClosed(r.done) {
		if t.closed {
			t.mu.Unlock()
			return nil, errors.New("it was shut down")
		}
		r = &refresh{stale: stale, began: time.Now(), done: make(chan struct{})}
		t.latest = r
		t.refreshing.Go(func() {
			defer close(r.done)
			r.fresh, r.err = t.refresh(context.WithoutCancel(ctx), stale)
		})
	}
	t.mu.Unlock()
	select {
	case <-r.done:
		return r.fresh, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// justFailed returns the error of a recent attempt to renew a login, if there was one.
func (t *Transport) justFailed(l *login) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.latest; r != nil && r.stale == l && isClosed(r.done) && time.Since(r.began) < restAfterFailure {
		return r.err
	}
	return nil
}

// refresh spends the refresh token under the lock, unless another process has done so first.
func (t *Transport) refresh(ctx context.Context, stale *login) (*login, error) {
	unlock, err := t.store.lock(t.life)
	if err != nil {
		return nil, t.notRenewed(stale, err)
	}
	defer unlock()
	if current, err := t.load(ctx); err != nil || current != stale {
		return current, err
	}
	next := *stale
	next.Client.Secret = cmp.Or(t.server.ClientSecret, next.Client.Secret)
	next.grant, err = next.redeem(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {stale.Refresh}})
	refused, _ := errors.AsType[refusal](err)
	switch {
	case refused.Code == "invalid_grant": // for good, so that no process offers it again
		next.Access, next.Refresh = "", ""
		err = t.server.needsLogin(stale.ending())
	case refused.Status == http.StatusBadRequest || refused.Status == http.StatusUnauthorized:
		return nil, t.server.needsLogin(fmt.Sprintf("%s refused to renew its login (%v)", stale.Issuer, err))
	case err != nil:
		return nil, t.notRenewed(stale, err)
	}
	if err := t.store.save(&next); err != nil {
		t.warn(fmt.Sprintf("the renewed login of server %q could not be stored, so only this process has it: %v", t.server.Name, err))
	}
	return &next, err
}

func (l *login) ending() string { return l.Issuer + " has ended its login" }

func (t *Transport) notRenewed(l *login, err error) error {
	const format = "its login could not be renewed at %s (%v): try again later, and if this lasts, run `%s`"
	return &Error{message: fmt.Sprintf(format, l.Issuer, err, t.server.command("login"))}
}
