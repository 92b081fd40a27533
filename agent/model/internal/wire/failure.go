package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/text/plain"
)

// ErrCut is a stream that ended without its terminator.
var ErrCut = errors.New("the stream ended before the reply did")

// Explain turns whatever ended a request into a [*model.Error], or the context's. The model is empty for a listing.
func (e *Endpoint) Explain(ctx context.Context, modelID string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*model.Error](err); ok {
		if failure.Status == http.StatusNotFound && modelID != "" {
			failure.Message += fmt.Sprintf(", and that there is a model %q", modelID)
		}
		return failure
	}
	switch {
	case errors.Is(err, errStalled):
		return e.fail(model.Transient, "sent nothing for %s", e.stall)
	case errors.Is(err, errTooLong), errors.Is(err, bufio.ErrTooLong):
		return e.fail(model.Permanent, "sent too much: the limits are %d MiB for an answer and 32 MiB for a line", maxAnswer>>20)
	}
	return e.fail(model.Transient, "gave a broken answer: %s", e.Quote(err.Error()))
}

// unreachable explains a request that got no answer. An address that has never worked is more likely wrong than down.
func (e *Endpoint) unreachable(host string, err error) error {
	if whole, ok := errors.AsType[*url.Error](err); ok {
		err = whole.Err // without the URL, which may hold a secret
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	wrong := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, http.ErrSchemeMismatch) ||
		untrusted || lookup != nil && lookup.IsNotFound
	kind := model.Transient
	if wrong && !e.answered.Load() {
		kind = model.Permanent
	}
	return e.fail(kind, "did not answer at %s: %s; check that the server is running, the base URL and the network",
		host, e.Quote(err.Error()))
}

func (e *Endpoint) fail(kind model.Kind, format string, args ...any) *model.Error {
	return &model.Error{Kind: kind, Message: e.name + " " + fmt.Sprintf(format, args...)}
}

// Quote makes a server's words fit for a message: one short line, with no key in it.
func (e *Endpoint) Quote(text string) string {
	const limit = 600
	text = strings.Join(strings.Fields(e.hide(text)), " ")
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return plain.Line(strings.TrimSuffix(strings.ToValidUTF8(text, ""), "."))
}
