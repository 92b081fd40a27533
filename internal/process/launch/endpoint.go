package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/tool"
)

// Endpoint is an entry's URL, ready to be contacted.
type Endpoint struct {
	URL     string
	Headers map[string]string
	Secrets child.Secrets
}

// Endpoint is Command for an entry that names a URL.
func (s Site) Endpoint(p Program) (Endpoint, error) {
	return s.EndpointWith(p, func(expand func(string) string) (Endpoint, error) {
		e := Endpoint{URL: expand(p.URL), Headers: map[string]string{}}
		for name, value := range p.Headers {
			e.Headers[name] = strings.TrimSpace(expand(value))
		}
		return e, nil
	})
}

// EndpointWith is Endpoint for a caller that builds the URL and the headers
// itself, passing only the declared text through expand.
func (s Site) EndpointWith(p Program, build func(expand func(string) string) (Endpoint, error)) (Endpoint, error) {
	if err := s.Permit(p); err != nil {
		return Endpoint{}, err
	}
	v := s.Vars(p)
	e, err := build(v.Expand)
	if err := cmp.Or(v.Err(), err); err != nil {
		return Endpoint{}, err
	}
	u, err := url.Parse(e.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Endpoint{}, fmt.Errorf("%q is not a URL that starts with http:// or https://", v.Mask(p.URL))
	}
	e.Secrets = v.Secrets
	for _, part := range []string{u.Host, u.Hostname()} { // a network error names these without the rest of a ${BASE_URL}
		if !strings.Contains(v.Mask(p.URL), part) {
			e.Secrets = e.Secrets.With(part)
		}
	}
	return e, nil
}

// Response is what an endpoint answered.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	Cut    bool // the body went on past tool.MaxOutput
}

// Send makes one request. A body is JSON unless the headers say otherwise. The error holds no secret.
func (e Endpoint) Send(ctx context.Context, client *http.Client, method string, body []byte) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.URL, bytes.NewReader(body))
	if err != nil {
		return Response{}, e.Explain(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range e.Headers {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, tool.MaxOutput+1))
	}
	if err != nil {
		return Response{}, cmp.Or(context.Cause(ctx), e.Explain(err))
	}
	return Response{response.StatusCode, response.Header, body[:min(len(body), tool.MaxOutput)], len(body) > tool.MaxOutput}, nil
}

// Explain words a failed request without its URL, which may hold a secret.
func (e Endpoint) Explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return errors.New(e.Secrets.Quote([]byte(err.Error())))
}
