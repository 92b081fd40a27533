package launch

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/basisd/basisd/internal/process/child"
)

// Endpoint is an entry's URL, ready to be contacted.
type Endpoint struct {
	URL     string
	Headers map[string]string
	Secrets child.Secrets
}

// Endpoint is Command for an entry that names a URL.
func (s Site) Endpoint(p Program) (Endpoint, error) {
	if err := s.Permit(p); err != nil {
		return Endpoint{}, err
	}
	v := s.Vars(p)
	e := Endpoint{URL: v.Expand(p.URL), Headers: map[string]string{}}
	for name, value := range p.Headers {
		e.Headers[name] = strings.TrimSpace(v.Expand(value))
	}
	if err := v.Err(); err != nil {
		return Endpoint{}, err
	}
	if u, err := url.Parse(e.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Endpoint{}, fmt.Errorf("%q is not a URL that starts with http:// or https://", v.Mask(p.URL))
	}
	e.Secrets = v.Secrets
	return e, nil
}

// Explain words a failed request without its URL, which may hold a secret.
func (e Endpoint) Explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return errors.New(e.Secrets.Quote([]byte(err.Error())))
}
