package cli_test

import (
	"bufio"
	"fmt"
	"regexp"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

func TestOneProcessServesTwoRepositories(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- api/.basis/tools.yaml --
{schema: 1, tools: {test: {description: Tests., input_schema: {type: object}, command: [echo, api passed]}}}
-- web/.basis/tools.yaml --
{schema: 1, tools: {test: {description: Tests., input_schema: {type: object}, command: [echo, web passed]}}}
`, "BASIS_TOKEN=for-all", "BASIS_TOKEN_MY_API=for-api")
	cmd := m.Command("mcp", "--http", "127.0.0.1:0", "my-api=api", "web=web")
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(stderr)
	lines.Scan()
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/mcp/`).FindString(lines.Text())
	if url == "" {
		t.Fatalf("it did not say where it serves: %q", lines.Text())
	}

	testkit.Contains(t, callTest(t, url+"my-api", "for-api"), "api passed")
	testkit.Contains(t, callTest(t, url+"web", "for-all"), "web passed")
	testkit.Contains(t, callTest(t, url+"web", "for-api"), "refused")

	must(t, cmd.Process.Signal(syscall.SIGTERM))
	must(t, cmd.Wait())
}

// callTest calls the tool "test" with a library's client, and says what came of it.
func callTest(t *testing.T, url, token string) string {
	c, err := client.NewStreamableHttpClient(url, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}))
	must(t, err)
	defer c.Close()
	must(t, c.Start(t.Context()))
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		return "refused: " + err.Error()
	}
	result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "test"}})
	must(t, err)
	return fmt.Sprint(result.Content)
}
