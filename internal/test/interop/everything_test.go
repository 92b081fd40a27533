//go:build interop

package interop

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const document = "demo://resource/static/document/features.md"

func everythingOnStdio(t *testing.T) string {
	return fmt.Sprintf(`{"command": %q}`, pinned(t, "mcp-server-everything"))
}

// everythingOnHTTP starts server-everything, and returns its URL without a path.
func (u user) everythingOnHTTP(t *testing.T, mode string) string {
	return listen(t, u.command(t, "node", "--import", ours(t, "testdata/loopback.mjs"), pinned(t, "mcp-server-everything"), mode))
}

func TestBridgingServerEverything(t *testing.T) {
	remote := func(mode, format string) func(*testing.T, user) string {
		return func(t *testing.T, u user) string { return fmt.Sprintf(format, u.everythingOnHTTP(t, mode)) }
	}
	for name, entry := range map[string]func(*testing.T, user) string{
		"stdio":                   func(t *testing.T, _ user) string { return everythingOnStdio(t) },
		"streamable HTTP":         remote("streamableHttp", `{"type": "http", "url": "%s/mcp"}`),
		"SSE":                     remote("sse", `{"type": "sse", "url": "%s/sse"}`),
		"SSE, with no type given": remote("sse", `{"url": "%s/sse"}`),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			c := u.compare(t, spawn(t, u.npm(t, "mcp-server-everything")), entry(t, u))
			c.sameTools()
			c.sameAnswer("echo", `{"message": "héllo <&> 世界"}`, "héllo <&> 世界")
			c.sameAnswer("get-sum", `{"a": 21000000, "b": 0.5}`, "21000000.5")
			c.sameAnswer("get-tiny-image", `{}`, "type:image")
			c.sameAnswer("get-annotated-message", `{"messageType": "error", "includeImage": true}`, "audience:")
			c.sameAnswer("get-resource-links", `{"count": 2}`, "type:resource_link")
			c.sameAnswer("get-structured-content", `{"location": "Chicago"}`, "structuredContent:")
			c.sameAnswer("get-resource-reference", `{"resourceId": 0}`, "isError:true")
			c.sameAnswer("trigger-long-running-operation", `{"duration": 0.03, "steps": 3}`, "progress:1", "progress:2", "progress:3")
			c.vetoes("echo", `{"message": "top-secret"}`)

			instructions := strings.TrimSpace(c.direct.greeting.Instructions)
			testkit.Contains(t, instructions, "Everything")
			testkit.Contains(t, c.bridged.greeting.Instructions, instructions)
			c.sameResourcesAndPrompts()
			c.sameQuestions()
			if got := c.bridged.unzip(t, c.bridged.zip(t, prefix, "linked")); got != "linked" {
				t.Errorf("the link leads to %q", got)
			}
			c.bridged.hearsOfUpdates(t, prefix, document)
		})
	}
}

func (c comparison) sameResourcesAndPrompts() {
	c.t.Helper()
	c.sameResult("resources/list", `{}`, document)
	c.sameResult("resources/templates/list", `{}`, "{resourceId}")
	c.sameResult("resources/read", `{"uri": "`+document+`"}`, "text/markdown")
	c.sameResult("prompts/get", `{"name": "mcp__real__args-prompt", "arguments": {"city": "Oslo"}}`, "Oslo")
	c.sameResult("completion/complete", `{"ref": {"type": "ref/prompt", "name": "mcp__real__completable-prompt"},
		"argument": {"name": "name", "value": "E"}, "context": {"arguments": {"department": "Sales"}}}`, "[Eve]")
	c.sameResult("completion/complete", `{"ref": {"type": "ref/resource", "uri": "demo://resource/dynamic/text/{resourceId}"},
		"argument": {"name": "resourceId", "value": "7"}}`, "[7]")
}

func (c comparison) sameQuestions() {
	c.t.Helper()
	c.sameAnswer("trigger-elicitation-request", `{}`, "Name: Ada", "Favorite Number: 0.5", "Wonder Woman")
	const page = `"url": "https://example.com/in", "elicitationId": "in"`
	c.sameAnswer("trigger-url-elicitation", `{`+page+`}`, "User completed", "mode:url")

	// The server refuses the call until a page has been opened. basisd shows the page, and has the caller call again.
	const refusedAtFirst = `{` + page + `, "errorPath": true}`
	testkit.Contains(c.t, fmt.Sprint(c.through("trigger-url-elicitation", refusedAtFirst)),
		"isError:true", "call again", `"real" asks: Open this link`, "url:https://modelcontextprotocol.io")
	testkit.Contains(c.t, fmt.Sprint(c.through("trigger-url-elicitation", refusedAtFirst)), "User completed")
}

// zip has a server make a new resource of a text, and returns the URI of the link to it.
func (s *session) zip(t *testing.T, prefix, text string) string {
	t.Helper()
	a, err := s.call(prefix+"gzip-file-as-resource", `{"name": "a.gz", "data": "data:,`+text+`"}`)
	must(t, err)
	testkit.Contains(t, fmt.Sprint(a), "type:resource_link")
	return fmt.Sprint(itemsOf(a.Result, "content")[0]["uri"])
}

func (s *session) unzip(t *testing.T, uri string) string {
	t.Helper()
	contents := itemsOf(s.must(t, "resources/read", object{"uri": uri}), "contents")[0]
	if contents["uri"] != uri {
		t.Errorf("%s was read as %s", uri, contents["uri"])
	}
	zipped, err := base64.StdEncoding.DecodeString(fmt.Sprint(contents["blob"]))
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	return string(text)
}

func (s *session) hearsOfUpdates(t *testing.T, prefix, uri string) {
	t.Helper()
	s.must(t, "resources/subscribe", object{"uri": uri})
	toggle := object{"name": prefix + "toggle-subscriber-updates"}
	s.must(t, "tools/call", toggle)
	s.awaitUpdate(t, uri)
	s.must(t, "tools/call", toggle) // or its timer keeps it from exiting
}

func itemsOf(result object, key string) (items []object) {
	list, _ := result[key].([]any)
	for _, item := range list {
		items = append(items, item.(object))
	}
	return items
}

func TestTwoCopiesOfAServerDoNotCollide(t *testing.T) {
	s := dial(t, newUser(t).bridge(t, "", map[string]string{"one": everythingOnStdio(t), "two": everythingOnStdio(t)}))
	testkit.Contains(t, fmt.Sprint(s.must(t, "resources/list", object{})), "uri:basisd://one/"+document, "uri:basisd://two/"+document)
	testkit.Contains(t, fmt.Sprint(s.must(t, "prompts/list", object{})), "mcp__one__simple-prompt", "mcp__two__simple-prompt")
	testkit.Contains(t, fmt.Sprint(s.request("resources/read", object{"uri": document}, new(object))), "several servers")

	first, second := s.zip(t, "mcp__one__", "first"), s.zip(t, "mcp__two__", "second")
	if got := s.unzip(t, first) + " " + s.unzip(t, second); got != "first second" {
		t.Errorf("%s and %s hold %q", first, second, got)
	}
	const template = "basisd://two/demo://resource/dynamic/text/{resourceId}"
	testkit.Contains(t, fmt.Sprint(s.must(t, "resources/templates/list", object{})), template)
	seventh := s.must(t, "resources/read", object{"uri": strings.Replace(template, "{resourceId}", "7", 1)})
	testkit.Contains(t, fmt.Sprint(seventh), "Resource 7")
	s.hearsOfUpdates(t, "mcp__two__", "basisd://two/"+document)
}

func TestAServerThatIsRestartedBetweenCalls(t *testing.T) {
	u := newUser(t)
	var current atomic.Pointer[url.URL] // each life has a port of its own, so a proxy keeps the address
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(current.Load()) }, ErrorLog: log.New(t.Output(), "", 0),
	})
	t.Cleanup(front.Close)
	var s *session
	for _, name := range []string{"first", "second", "third"} {
		ok := t.Run(name, func(life *testing.T) { // at whose end the server is stopped
			address, err := url.Parse(u.everythingOnHTTP(life, "streamableHttp"))
			must(life, err)
			if current.Store(address); s == nil {
				s = dial(t, u.bridge(t, "", map[string]string{"real": `{"type": "http", "url": "` + front.URL + `/mcp"}`}))
				s.must(life, "resources/subscribe", object{"uri": document})
			}
			sum := s.must(life, "tools/call", object{"name": prefix + "get-sum", "arguments": object{"a": 1, "b": 2}})
			testkit.Contains(life, fmt.Sprint(sum), "is 3")
			testkit.Contains(life, fmt.Sprint(s.must(life, "resources/read", object{"uri": document})), "text/markdown")
		})
		if !ok {
			return
		}
	}
	s.awaitUpdate(t, document) // nobody has asked the server for updates: this says that one may have been missed
}
