package chain

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/basisd/basisd/tool"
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
	status, body, err := post(ctx, endpoint.URL, endpoint.Headers, r.line(""))
	switch {
	case err != nil:
		return reply{}, cmp.Or(context.Cause(ctx), endpoint.Explain(err))
	case status != http.StatusOK:
		return reply{}, &failure{fmt.Sprintf("answered with HTTP status %d, and only 200 will do", status), endpoint.Secrets.Quote(body)}
	case len(body) > tool.MaxOutput:
		return reply{}, errTooLong
	}
	return readAnswer(body, endpoint.Secrets)
}

func post(ctx context.Context, url string, headers map[string]string, line []byte) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(line))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := webClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, tool.MaxOutput+1))
	return response.StatusCode, body, err
}
