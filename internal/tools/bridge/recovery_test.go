package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func TestAServersOwnPrintsCostNoReply(t *testing.T) {
	b := hosttest.Open(t, servers(good)+"-- catalog --\n{\"name\":\"print\"}\n")
	printing := func(text string) string { return string(rawjson.Must(map[string]string{"text": text})) }
	for _, text := range []string{"working...", "\x1b[32m50%\r", `{"level":"info"} {'a': 1} {"cut`, "\uFEFF", "a line\n[1]\n{}\nnull\n"} {
		b.Want(host.OK, "mcp__s__print", printing(text), "printed")
	}
	for _, logged := range []string{ // each comes before the true reply
		`got {"jsonrpc":"2.0","id":ID,"method":"tools/call"}`, `sending {"jsonrpc":"2.0","id":ID,"result":{}} (3 ms)`,
		`called with {"jsonrpc":"2.0","id":ID,"result":{"content":[]}}`, `{"level":"info","id":ID,"method":"tools/call"}`,
	} {
		b.Want(host.OK, "mcp__s__print", printing(logged+"\n"), "printed")
	}
	for _, broken := range []string{`{"jsonrpc": "2.0", "id": ID, "result": {"n": NaN}}`, `{"result":{"n":NaN},"jsonrpc":"2.0","id":ID}`} {
		b.Want(host.Failed, "mcp__s__print", printing(broken), "its reply is not JSON-RPC", "NaN")
	}
}

// forgetful turns away the sessions from before it was last told to forget.
type forgetful struct {
	http.Handler
	refuse    func(http.ResponseWriter)
	seen      sync.Map
	forgotten sync.Map
}

func (f *forgetful) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(mcp.HeaderSessionID)
	if _, gone := f.forgotten.Load(id); gone && id != "" {
		f.refuse(w)
		return
	}
	f.seen.Store(id, true)
	f.Handler.ServeHTTP(w, r)
}

func (f *forgetful) forget() {
	for id := range f.seen.Range {
		f.forgotten.Store(id, true)
	}
}

func TestAForgottenSessionIsReplacedAndEachCallRunsOnce(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"404": func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"400": func(w http.ResponseWriter) {
			http.Error(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID"},"id":null}`, http.StatusBadRequest)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var runs atomic.Int32
			s := echoServer()
			s.AddTool(mcp.NewTool("count"), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				if runs.Add(1); r.GetBool("fail", false) {
					return nil, fmt.Errorf("the browser's session has ended")
				}
				return echo(ctx, r)
			})
			f := &forgetful{Handler: server.NewStreamableHTTPServer(s), refuse: refuse}
			web, _ := serve(t, f)
			b := hosttest.Open(t, at(web.URL, ""))
			f.forget()
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() {
					if outcome, text := b.Try("mcp__s__count", ""); outcome != host.OK {
						t.Errorf("%s: %s", outcome, text)
					}
				})
			}
			callers.Wait()
			if b.Want(host.Failed, "mcp__s__count", `{"fail":true}`, "browser's session"); runs.Load() != 9 {
				t.Errorf("9 calls ran %d times", runs.Load())
			}
		})
	}
}

func TestACallWhoseStreamCannotBeResumedIsNotRepeated(t *testing.T) {
	var runs atomic.Int32
	library := server.NewStreamableHTTPServer(echoServer())
	web, _ := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.Body = io.NopCloser(bytes.NewReader(body)); {
		case r.Header.Get(mcp.HeaderLastEventID) != "":
			w.WriteHeader(http.StatusNotFound)
		case strings.Contains(string(body), "tools/call"):
			runs.Add(1)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 10\ndata: \n\n")
		default:
			library.ServeHTTP(w, r)
		}
	}))
	if hosttest.Open(t, at(web.URL, "")).Want(host.Failed, "mcp__s__echo", "", "may have had effects"); runs.Load() != 1 {
		t.Errorf("it ran %d times", runs.Load())
	}
}

func TestA404WithNoSessionIsNotRepeated(t *testing.T) {
	var runs atomic.Int32
	stateless := server.NewStreamableHTTPServer(echoServer(), server.WithStateLess(true))
	web, _ := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !strings.Contains(string(body), "tools/call") {
			stateless.ServeHTTP(w, r)
			return
		}
		runs.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	if hosttest.Open(t, at(web.URL, "")).Want(host.Failed, "mcp__s__echo", "", "may have had effects", "404"); runs.Load() != 1 {
		t.Errorf("it ran %d times", runs.Load())
	}
}
