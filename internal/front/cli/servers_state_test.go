package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestServersSaysWhichNeedsALogin(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	dir := testkit.Dir(t, "-- .mcp.json --\n"+fmt.Sprintf(`{"mcpServers": {"tickets": {"url": %q}}}`, server.URL))
	argv := testkit.Command("basisd", "servers", "--trust", "-C", dir)
	output, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
	testkit.Must(t, err)
	testkit.Contains(t, string(output), "tickets  needs a login  http", "basisd servers login tickets")
}

func TestALoginAtAMistypedPathSaysToCheckTheURL(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	dir := testkit.Dir(t, "-- .mcp.json --\n"+fmt.Sprintf(`{"mcpServers": {"tickets": {"url": "%s/mpc"}}}`, server.URL))
	argv := testkit.Command("basisd", "servers", "login", "tickets", "--no-browser", "--trust", "-C", dir)
	output, _ := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
	testkit.Contains(t, string(output), "check its url")
}
