package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestShippingOnceAndFollowing(t *testing.T) {
	var (
		mu       sync.Mutex
		received string
		open     bool
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if open && r.Header.Get("Authorization") == "Bearer the-ship-key" {
			received += string(body)
		} else {
			http.Error(w, "down for repairs", http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	has := func(text string) func() bool {
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			return strings.Contains(received, text)
		}
	}
	m := testkit.NewMachine(t, "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: mask, redact: true, patterns: ['tok_\\w+']}]\n",
		"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_LOGS_HEADERS=Authorization=Bearer the-ship-key")
	call := func(text string) {
		testkit.Must(t, m.Command("call", "execute", `{"argv": ["echo", "`+text+`"]}`).Run())
	}

	call("first tok_4f9a")
	once := m.Command("log", "ship")
	if said, _ := once.CombinedOutput(); once.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), "down for repairs") {
		t.Errorf("%v: %s", once.ProcessState, said)
	}
	mu.Lock()
	open = true
	mu.Unlock()

	following := m.Command("log", "ship", "-f")
	testkit.Must(t, following.Start())
	testkit.Eventually(t, "the backlog arrives", has("first [redacted:pattern]"))
	call("second")
	testkit.Eventually(t, "a new call arrives", has("second"))
	testkit.Must(t, following.Process.Signal(syscall.SIGTERM), following.Wait())

	said, err := m.Command("log", "ship", "--again").CombinedOutput()
	if testkit.Contains(t, string(said), "Shipped 4 records to "+server.URL); err != nil || has("tok_4f9a")() {
		t.Error(err, received)
	}
}
