package chain_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func webhookAt(t *testing.T, handler http.HandlerFunc, fields string) *hosttest.Bed {
	t.Setenv("TOKEN", "hunter2-token")
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	entry := fmt.Sprintf(`name: central, url: "%s/?key=${TOKEN}", headers: {Authorization: "Bearer ${TOKEN}"}, %s`, web.URL, fields)
	return hosttest.Open(t, recorder+hooksFile(entry))
}

func TestAWebhookIsPostedTheRequest(t *testing.T) {
	webhookAt(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		testkit.Contains(t, fmt.Sprint(r.Method, r.Header, string(body)), "POST", "Bearer hunter2-token",
			"application/json", `"input":{"big":9007199254740993}`)
		fmt.Fprint(w, `{"decision": "deny", "reason": "not today"}`)
	}, "").Want(host.Denied, "t", `{"big":9007199254740993}`, `denied by hook "central": not today`)
}

func TestAWebhookThatMisbehavesFollowsItsPolicy(t *testing.T) {
	const allowed = `{"decision": "allow"}`
	for want, handler := range map[string]http.HandlerFunc{
		"status 500": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, allowed+r.URL.String(), http.StatusInternalServerError)
		},
		"status 204": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
		"status 307": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("the redirect was followed")
			}
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"one JSON object": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		"limit of 8 MiB":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, allowed, strings.Repeat(" ", 9<<20)) },
		"EOF":             func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"timed out": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			<-r.Context().Done()
		},
	} {
		for policy, outcome := range map[string]host.Outcome{"deny": host.Denied, "allow": host.OK} {
			timeout := patient
			if want == "timed out" {
				timeout = "timeout_ms: 50"
			}
			b := webhookAt(t, handler, timeout+", on_failure: "+policy)
			b.Want(outcome, "t", "")
			step := b.Audit()[0].Steps[0]
			if step.Decision != "failed" || !strings.Contains(step.Reason, want) || strings.Contains(step.Reason, "hunter2") {
				t.Errorf("%s, on_failure %s: logged %+v", want, policy, step)
			}
		}
	}
}
