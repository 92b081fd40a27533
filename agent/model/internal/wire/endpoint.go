// Package wire is what the providers share of talking to a service: an HTTP
// client that never waits or reads forever, and the meaning of its failures.
package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

const (
	defaultStall = 5 * time.Minute
	maxAnswer    = 128 << 20 // a stream spends some hundred bytes on each token
	maxRefusal   = 64 << 10
)

var (
	errStalled = errors.New("stalled")
	errTooLong = errors.New("too long")
)

// A redirect would take the key and the conversation to an address that nobody agreed to.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Endpoint is the HTTP client that an SDK is given.
type Endpoint struct {
	name     string
	keyName  string
	hide     func(string) string // a function, so that printing an Endpoint shows no key
	stall    time.Duration
	answered atomic.Bool
}

// NewEndpoint returns the client for a provider. Messages call its key by keyName.
func NewEndpoint(name, key, keyName string, stall time.Duration) *Endpoint {
	return &Endpoint{name: name, keyName: keyName, hide: child.Secrets(nil).With(key).Hide, stall: cmp.Or(stall, defaultStall)}
}

// Do sends a request. Any answer but a success is a [*model.Error].
func (e *Endpoint) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(e.stall, func() { cancel(errStalled) })
	response, err := client.Do(request.WithContext(ctx))
	timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), e.unreachable(request.URL.Host, err))
	}
	e.answered.Store(true)
	response.Body = &body{response.Body, ctx, cancel, timer, e.stall, maxAnswer}
	if response.StatusCode < 300 && !lacksStream(request, response) {
		return response, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status says enough without it
	return nil, e.refusal(response.StatusCode, response.Header, text)
}

// lacksStream spots a web page or a JSON document in place of a reply. Streams come under too many types to ask for one.
func lacksStream(request *http.Request, response *http.Response) bool {
	kind := response.Header.Get("Content-Type")
	return request.Method == http.MethodPost && (strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "application/json"))
}

// body is an answer that may neither stall nor go on forever. Its clock runs only during a Read, so a slow reader is no stall.
type body struct {
	source io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	stall  time.Duration
	left   int
}

func (b *body) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, errTooLong
	}
	b.timer.Reset(b.stall)
	n, err := b.source.Read(p)
	b.timer.Stop()
	b.left -= n
	if err != nil {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.cancel(nil)
	return b.source.Close()
}
