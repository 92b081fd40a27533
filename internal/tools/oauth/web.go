package oauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

const maxDocument = 1 << 20

// web asks authorization servers. Its timeout is under flock's, so a process that waits for another's refresh outlasts it.
var web = &http.Client{Timeout: 20 * time.Second, CheckRedirect: SameOrigin}

// SameOrigin is a redirect policy that keeps a request, and the credentials in it, at its scheme, host and port.
func SameOrigin(next *http.Request, via []*http.Request) error {
	switch {
	case origin(next.URL) != origin(via[0].URL):
		return fmt.Errorf("refusing a redirect to another origin, %s", origin(next.URL))
	case len(via) >= 10:
		return errors.New("stopped after 10 redirects")
	}
	return nil
}

func origin(u *url.URL) string {
	standardPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), standardPort)
}

func isLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// checkAddress admits https. It admits this machine only for a server that is on it, so that a remote one cannot aim us at local ports.
func (s Server) checkAddress(address string) (*url.URL, error) {
	switch u, err := url.Parse(address); {
	case err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u)):
		return nil, fmt.Errorf("%.200q is not an https address, which a login needs everywhere but on this machine", address)
	case isLoopback(u) && !isLoopback(s.URL):
		return nil, fmt.Errorf("%.200q is on this machine, and the server is not", address)
	default:
		return u, nil
	}
}

// send makes one request, and returns the status and the body of its answer.
func send(ctx context.Context, method, address string, header http.Header, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	request.Header.Set("Accept", "application/json")
	response, err := web.Do(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(response.Body, maxDocument))
	}
	if err != nil {
		return 0, nil, unanswered{fmt.Errorf("%s: %w", address, cmp.Or(context.Cause(ctx), plainly(err)))}
	}
	return response.StatusCode, answer, nil
}

// unanswered is a failure that may pass.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// plainly strips a failed request's error of its method and address.
func plainly(err error) error {
	switch failed, ok := errors.AsType[*url.Error](err); {
	case !ok:
		return err
	case failed.Timeout():
		return child.TimeoutError(web.Timeout)
	default:
		return failed.Err
	}
}

// firstDocument decodes the first of the addresses that has a JSON object. Many sites answer any path with a page.
func (s Server) firstDocument(ctx context.Context, into any, addresses ...string) (found bool, _ error) {
	for _, address := range addresses {
		if _, err := s.checkAddress(address); err != nil {
			return false, err
		}
		switch status, body, err := send(ctx, http.MethodGet, address, http.Header{}, nil); {
		case err != nil:
			return false, err
		case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
			return false, unanswered{fmt.Errorf("%s answered HTTP %d", address, status)}
		case status == http.StatusOK && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
			if err := json.Unmarshal(body, into); err != nil {
				return false, fmt.Errorf("%s is malformed: %w", address, err)
			}
			return true, nil
		}
	}
	return false, nil
}

// refusal is an authorization server's own word for why it said no.
type refusal struct {
	Status      int    `json:"-"`
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r refusal) Error() string {
	if r.Code == "" {
		return fmt.Sprintf("HTTP %d", r.Status)
	}
	return fmt.Sprintf("%.300q", strings.TrimSuffix(r.Code+": "+r.Description, ": "))
}
