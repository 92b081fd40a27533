//go:build interop

package interop

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestConformance(t *testing.T) {
	u := newUser(t)
	address := u.bridge(t, `
-- .basis/plugins.yaml --
schema: 1
plugins:
  fixtures: {command: [fixtures]}
-- .basis/templates/test_simple_prompt.md --
Say hello.
-- .basis/templates/test_prompt_with_arguments.md --
---
description: Takes two arguments.
arguments: [arg1, arg2]
---
Compare $arg1 with $arg2.
`, map[string]string{"real": nodeServer(t, "testdata/conformance_server.mjs")})
	suite := u.npm(t, "conformance", "server", "--url", renaming(t, address),
		"--suite", "all", "--expected-failures", ours(t, "testdata/baseline.yaml"))
	report, err := suite.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	testkit.Contains(t, string(report), "Baseline check passed")
}

var bridgedName = regexp.MustCompile(`"name":"(test_elicitation\w*|test_prompt_with_image|test_prompt_with_embedded_resource)"`)

// renaming stands in front of basisd, because the suite asks for fixed names and a bridged tool or prompt has its server's prefix.
// It puts that prefix on those five names in a request's body. Host and Origin, and every reply, pass as they are.
func renaming(t *testing.T, address string) string {
	target, err := url.Parse(address)
	must(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
		ErrorLog: log.New(t.Output(), "", 0),
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // one that is cut short is basisd's to refuse
		body = bridgedName.ReplaceAll(body, []byte(`"name":"`+prefix+`$1"`))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL + target.Path
}
