package command

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/tool"
)

const maxRedirects = 10

var webClient = &http.Client{
	// When a connection that was kept breaks, net/http sends a GET again, and a call is never sent twice.
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, ForceAttemptHTTP2: true},
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects || originOf(next.URL) != originOf(earlier[0].URL) {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// originOf returns the scheme, host and port, which are what the user and the hooks agreed to.
func originOf(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}

// send makes a call's request.
func (c *Tool) send(ctx context.Context, in tool.Input) (tool.Result, error) {
	var m message
	endpoint, err := c.site.EndpointWith(c.program, func(expand func(string) string) (_ launch.Endpoint, err error) {
		m, err = c.request.render(in, expand)
		return launch.Endpoint{URL: wellFormed(m.url), Headers: m.headers}, err
	})
	if err != nil {
		return tool.Result{}, child.NotStarted(err)
	}
	for _, secret := range slices.Clone(endpoint.Secrets) {
		endpoint.Secrets = endpoint.Secrets.With(escape(secret)).With(url.QueryEscape(secret))
	}

	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, child.TimeoutError(c.timeout))
	defer cancel()
	response, err := endpoint.Send(ctx, webClient, c.request.method(), m.body)
	switch _, overdue := errors.AsType[child.TimeoutError](err); {
	case overdue:
		return tool.Errorf("%s %v", c.program, err), nil
	case err != nil:
		return tool.Result{}, err
	case response.Status/100 == 2:
		return tool.Text(bodyOf(response)), nil
	}
	// A server that refuses a request often repeats it.
	return tool.Errorf("%s got %s", c.program, endpoint.Secrets.Hide(failure(response))), nil
}

var notInURL = regexp.MustCompile(`[^\w.~!$&'()*+,;=:@\[\]%/?-]`)

// wellFormed escapes what the declared text left raw. Given one space, net/url would encode the path afresh, and a value's %2F become /.
func wellFormed(address string) string {
	start := origin.FindString(address)
	return start + notInURL.ReplaceAllStringFunc(address[len(start):], escape)
}

func failure(r launch.Response) string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP status %d %s", r.Status, http.StatusText(r.Status)))
	if to := r.Header.Get("Location"); to != "" && r.Status/100 == 3 {
		const format = "%s, to %s: a redirect is followed only to the same scheme, host and port, and at most %d times"
		text = fmt.Sprintf(format, text, to, maxRedirects)
	}
	return strings.TrimSpace(text + "\n" + bodyOf(r))
}

func bodyOf(r launch.Response) string {
	text := plain.UnlessBinary(string(r.Body))
	if r.Cut {
		text += fmt.Sprintf("\n[output cut at %d MiB; the rest was not read]", tool.MaxOutput>>20)
	}
	return text
}
