package ship

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Endpoint is a receiver of OTLP logs, and how to talk to it.
type Endpoint struct {
	url        *url.URL
	header     http.Header
	json, gzip bool
	client     *http.Client
}

// String leaves out all but the origin, since some services put a key in the path or the query.
func (e *Endpoint) String() string { return e.url.Scheme + "://" + e.url.Host }

// id names the endpoint in the state file, without giving its URL away.
func (e *Endpoint) id() string {
	sum := sha256.Sum256([]byte(e.String() + e.url.RequestURI()))
	return hex.EncodeToString(sum[:8])
}

// variables looks up the environment.
type variables func(name string) string

// get returns an exporter's variable, in its form for logs if that is set.
func (v variables) get(name string) (variable, value string) {
	for _, variable = range []string{"OTEL_EXPORTER_OTLP_LOGS_" + name, "OTEL_EXPORTER_OTLP_" + name} {
		if value = strings.TrimSpace(v(variable)); value != "" {
			break
		}
	}
	return variable, value
}

// EndpointFrom reads the OTEL_EXPORTER_OTLP_* variables. No error shows a value that may hold a key.
func EndpointFrom(getenv func(string) string) (*Endpoint, error) {
	v := variables(getenv)
	address, badAddress := v.address()
	protocol, badProtocol := v.choice("PROTOCOL", "http/protobuf", "http/json")
	if badProtocol != nil {
		badProtocol = fmt.Errorf("%w. basisd sends OTLP over HTTP only, not gRPC: use the HTTP port, usually 4318", badProtocol)
	}
	compression, badCompression := v.choice("COMPRESSION", "none", "gzip")
	header, badHeader := v.header()
	timeout, badTimeout := v.timeout()
	roots, badRoots := v.roots()
	own, badOwn := v.clientCertificate()
	if err := cmp.Or(badAddress, badProtocol, badCompression, badHeader, badTimeout, badRoots, badOwn); err != nil {
		return nil, err
	}
	return &Endpoint{url: address, header: header, json: protocol == "http/json", gzip: compression == "gzip", client: &http.Client{
		Timeout: timeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second,
			TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: own},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (v variables) address() (*url.URL, error) {
	variable, value := v.get("ENDPOINT")
	if value == "" {
		return nil, errors.New("nothing was sent, as there is no endpoint. Set OTEL_EXPORTER_OTLP_LOGS_ENDPOINT to a whole URL, " +
			"such as https://basisd.example/v1/tenants/acme/logs, and OTEL_EXPORTER_OTLP_LOGS_HEADERS to Authorization=Bearer%20KEY")
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s is not an http or https URL: write it like https://collector.example:4318", variable)
	}
	if u.Path == "" {
		u.Path = "/"
	}
	if !strings.Contains(variable, "_LOGS_") {
		u = u.JoinPath("v1/logs")
	}
	return u, nil
}

func (v variables) choice(name string, choices ...string) (string, error) {
	variable, value := v.get(name)
	if value = strings.ToLower(value); value != "" && !slices.Contains(choices, value) {
		return "", fmt.Errorf("%s is %.40q: set OTEL_EXPORTER_OTLP_LOGS_%s to %s", variable, value, name, strings.Join(choices, " or "))
	}
	return value, nil
}

func (v variables) header() (http.Header, error) {
	header := http.Header{}
	variable, list := v.get("HEADERS")
	for i, pair := range strings.Split(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, escaped, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		name = strings.TrimSpace(name)
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("%s: header %d is not NAME=VALUE with the value encoded as in a URL, like Authorization=Bearer%%20KEY",
				variable, i+1)
		}
		header.Set(name, value)
	}
	return header, nil
}

func (v variables) timeout() (time.Duration, error) {
	variable, value := v.get("TIMEOUT")
	ms, err := strconv.ParseUint(cmp.Or(value, "10000"), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q, not a number of milliseconds", variable, value)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// roots returns nil for the system's.
func (v variables) roots() (roots *x509.CertPool, err error) {
	if variable, file := v.get("CERTIFICATE"); file != "" {
		pem, unread := os.ReadFile(file)
		if roots = x509.NewCertPool(); unread != nil {
			err = fmt.Errorf("%s: %w", variable, unread)
		} else if !roots.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s: %s has no certificate in PEM form", variable, file)
		}
	}
	return roots, err
}

func (v variables) clientCertificate() ([]tls.Certificate, error) {
	certVariable, certFile := v.get("CLIENT_CERTIFICATE")
	keyVariable, keyFile := v.get("CLIENT_KEY")
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if unread, ok := errors.AsType[*os.PathError](err); ok { // its path may be the key itself, given by mistake
		err = unread.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s and %s must each name a PEM file: %w", certVariable, keyVariable, err)
	}
	return []tls.Certificate{pair}, nil
}
