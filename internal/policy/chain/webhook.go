package chain

import (
	"context"
	"fmt"
	"net/http"
)

// A redirect would take the request, and its credentials, to an address that nobody agreed to.
var webClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// webhook asks by posting each request to a URL.
type webhook struct{ *Participant }

func (w webhook) ask(ctx context.Context, r Request) (reply, error) {
	endpoint, err := w.site.Endpoint(w.program)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := w.withTimeout(ctx)
	defer cancel()
	answer, err := endpoint.Send(ctx, webClient, http.MethodPost, r.line(""))
	switch {
	case err != nil:
		return reply{}, err
	case answer.Status != http.StatusOK:
		what := fmt.Sprintf("answered with HTTP status %d, and only 200 will do", answer.Status)
		return reply{}, &failure{what, endpoint.Secrets.Quote(answer.Body)}
	case answer.Cut:
		return reply{}, errTooLong
	}
	return readAnswer(answer.Body, endpoint.Secrets)
}
