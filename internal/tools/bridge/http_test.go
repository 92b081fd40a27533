package bridge_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func echoServer() *server.MCPServer {
	s := server.NewMCPServer("test", "1", server.WithToolCapabilities(true))
	s.AddTool(mcp.NewTool("echo"), echo)
	return s
}

func echo(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(string(r.Params.RawArguments)), nil
}

// serve serves whichever handler is current to those who have the token.
func serve(t *testing.T, first http.Handler) (*httptest.Server, *atomic.Pointer[http.Handler]) {
	var current atomic.Pointer[http.Handler]
	current.Store(&first)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		(*current.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	t.Setenv("TOKEN", "hunter2-token")
	return web, &current
}

func at(url, more string) string {
	return servers(fmt.Sprintf(`"s": {"url": %q, "headers": {"Authorization": "Bearer ${TOKEN}"}%s}`, url, more))
}

func TestTransports(t *testing.T) {
	streamable := func(options ...server.StreamableHTTPOption) func(*server.MCPServer) http.Handler {
		return func(s *server.MCPServer) http.Handler { return server.NewStreamableHTTPServer(s, options...) }
	}
	sse := func(s *server.MCPServer) http.Handler { return server.NewSSEServer(s) }
	for name, c := range map[string]struct {
		handler    func(*server.MCPServer) http.Handler
		path, more string
	}{
		"http":        {streamable(server.WithStateful(true)), "/mcp", `, "type": "http"`},
		"modern only": {streamable(server.WithStreamableHTTPProtocolVersions("2026-07-28")), "/mcp", ""},
		"sse":         {sse, "/sse", `, "type": "sse"`},
		"sse, unsaid": {sse, "/sse", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := echoServer()
			web, current := serve(t, c.handler(s))
			b := hosttest.Open(t, at(web.URL+c.path, c.more))
			b.Want(host.OK, "mcp__s__echo", `{"big":9007199254740993}`, "9007199254740993")
			works := func(name string) bool { outcome, _ := b.Try(name, ""); return outcome == host.OK }

			testkit.Eventually(t, "a new tool is there", func() bool {
				s.AddTool(mcp.NewTool("new"), echo) // again and again, since the stream of changes opens in its own time
				return works("mcp__s__new")
			})

			current.Store(new(c.handler(echoServer())))
			web.CloseClientConnections()
			testkit.Eventually(t, "the restarted server answers", func() bool { return works("mcp__s__echo") })
		})
	}
}

func TestHTTPFailuresSayWhyAndKeepSecrets(t *testing.T) {
	web, _ := serve(t, http.NotFoundHandler())
	gone := httptest.NewServer(nil)
	gone.Close()
	for want, file := range map[string]string{
		"basisd servers login s": servers(`"s": {"url": "` + web.URL + `"}`),
		"refused the token":      servers(`"s": {"url": "` + web.URL + `", "headers": {"Authorization": "Bearer ${TOKEN}-old"}}`),
		"check its url":          at(web.URL, ""),
		"connection refused":     at(gone.URL+"/?key=${TOKEN}", ""),
	} {
		logged := hosttest.Open(t, file).Logged()
		if testkit.Contains(t, logged, want); strings.Contains(logged, "hunter2") {
			t.Errorf("the token is in %q", logged)
		}
	}
}

func TestAWorkspaceDoesNotBridgeItself(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	b := hosttest.Open(t, "")
	served := make(chan error)
	go func() {
		served <- mcpserver.ServeHTTP(t.Context(), listener,
			[]mcpserver.Endpoint{{Path: "/mcp", Server: mcpserver.New(b.Workspace, "test")}}, nil)
	}()
	t.Cleanup(func() { <-served })

	file := servers(`"s": {"url": "http://` + listener.Addr().String() + `/mcp"}`)
	hosttest.Open(t, file).Want(host.OK, "mcp__s__list_files", "") // another workspace may
	testkit.Write(t, b.Dir, file)
	if err := b.Reload(t.Context()); err != nil || len(b.Names()) != 0 || b.Logged() != "" {
		t.Errorf("got %v, the tools %v and the log %q", err, b.Names(), b.Logged())
	}
}

// Go's own policy would hand most headers to any host.
func TestARedirectStaysWithTheServer(t *testing.T) {
	var strayed atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/mcp", server.NewStreamableHTTPServer(echoServer()))
	routes.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	routes.Handle("/away", http.RedirectHandler(other.URL+"/?key=hunter2-token", http.StatusTemporaryRedirect))
	web, _ := serve(t, routes)

	hosttest.Open(t, at(web.URL+"/moved", "")).Want(host.OK, "mcp__s__echo", "")
	for _, kind := range []string{"http", "sse"} {
		logged := hosttest.Open(t, at(web.URL+"/away", `, "type": "`+kind+`"`)).Logged()
		if testkit.Contains(t, logged, "redirect"); strayed.Load() > 0 || strings.Contains(logged, "hunter2") {
			t.Errorf("%s: the other host got %d requests, and the log is %q", kind, strayed.Load(), logged)
		}
	}
}
