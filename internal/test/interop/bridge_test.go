//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/google/go-cmp/cmp"
)

// vetoSecrets is one hook, for every tool.
const vetoSecrets = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: discretion, command: [sh, .basis/discretion.sh], timeout_ms: 60000}
-- .basis/discretion.sh --
case $(cat) in
*top-secret*) echo '{"decision": "deny", "reason": "Keep it to yourself."}' ;;
*) echo '{"decision": "allow"}' ;;
esac
`

const vetoed = `denied by hook "discretion": Keep it to yourself.`

func TestBridgingServerEverything(t *testing.T) {
	program := pinned(t, "mcp-server-everything")
	remote := func(t *testing.T, u user, mode string) string {
		return listen(t, u.command(t, "node", "--import", ours(t, "testdata/loopback.mjs"), program, mode))
	}
	for name, entry := range map[string]func(*testing.T, user) string{
		"stdio": func(*testing.T, user) string { return fmt.Sprintf(`{"command": %q}`, program) },
		"streamable HTTP": func(t *testing.T, u user) string {
			return fmt.Sprintf(`{"type": "http", "url": "%s/mcp"}`, remote(t, u, "streamableHttp"))
		},
		"SSE": func(t *testing.T, u user) string {
			return fmt.Sprintf(`{"type": "sse", "url": "%s/sse"}`, remote(t, u, "sse"))
		},
		"SSE, with no type given": func(t *testing.T, u user) string {
			return fmt.Sprintf(`{"url": "%s/sse"}`, remote(t, u, "sse"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			c := u.compare(t, spawn(t, u.command(t, program)), entry(t, u))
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
		})
	}
}

func TestBridgingServerFilesystem(t *testing.T) {
	u, program := newUser(t), pinned(t, "mcp-server-filesystem")
	files := testkit.Dir(t, "-- notes.txt --\nfirst\r\nsecond\n-- media/dot.png --\nPNG\n-- media/beep.wav --\nRIFF\n")
	c := u.compare(t, spawn(t, u.command(t, program, files)), fmt.Sprintf(`{"command": %q, "args": [%q]}`, program, files))
	c.sameTools()
	c.sameAnswer("read_text_file", `{"path": "notes.txt"}`, "first\r\nsecond\n")
	c.sameAnswer("read_media_file", `{"path": "media/dot.png"}`, "type:image")
	c.sameAnswer("read_media_file", `{"path": "media/beep.wav"}`, "type:audio")
	c.sameAnswer("read_media_file", `{"path": "notes.txt"}`, "type:resource", "blob:")
	c.sameAnswer("directory_tree", `{"path": "."}`, "beep.wav")
	c.sameAnswer("read_text_file", `{"path": "absent.txt"}`, "isError:true")

	c.vetoes("read_text_file", `{"path": "top-secret.txt"}`) // although it claims to be read-only
	c.through("write_file", `{"path": "new.txt", "content": "public"}`)
	c.vetoes("write_file", `{"path": "new.txt", "content": "top-secret"}`)
	if got := testkit.Read(files, "new.txt"); got != "public" {
		t.Errorf("new.txt holds %q, want what the allowed call wrote", got)
	}
}

// comparison is a server seen directly, and seen through basisd with a hook in the way.
type comparison struct {
	t               *testing.T
	direct, bridged *session
}

const prefix = "mcp__real__"

// compare takes the server's entry for .mcp.json.
func (u user) compare(t *testing.T, direct *session, entry string) comparison {
	t.Helper()
	dir := u.repository(t, vetoSecrets+"-- .mcp.json --\n"+`{"mcpServers": {"real": `+entry+`}}`)
	bridged := spawn(t, u.command(t, filepath.Join(installed, "basisd"), "mcp", "-C", dir))
	testkit.Eventually(t, "the server's tools are offered", func() bool { return len(bridged.tools(t)) > 0 })
	return comparison{t, direct, bridged}
}

func (c comparison) sameTools() {
	c.t.Helper()
	want := map[string]object{}
	for name, tool := range c.direct.tools(c.t) {
		if execution, _ := tool["execution"].(object); execution["taskSupport"] == "required" {
			continue
		}
		delete(tool, "execution") // it speaks of tasks, a capability that basisd does not advertise
		tool["name"] = prefix + name
		want[prefix+name] = tool
	}
	if diff := cmp.Diff(want, c.bridged.tools(c.t)); diff != "" {
		c.t.Errorf("definitions (-direct +bridged):\n%s", diff)
	}
}

// sameAnswer also looks for parts in the printed answer, so that two like failures do not pass.
func (c comparison) sameAnswer(tool, input string, parts ...string) {
	c.t.Helper()
	want, err := c.direct.call(tool, input)
	must(c.t, err)
	testkit.Contains(c.t, fmt.Sprint(want), parts...)
	if diff := cmp.Diff(want, c.through(tool, input)); diff != "" {
		c.t.Errorf("%s %s (-direct +bridged):\n%s", tool, input, diff)
	}
}

func (c comparison) vetoes(tool, input string) {
	c.t.Helper()
	testkit.Contains(c.t, fmt.Sprint(c.through(tool, input)), vetoed, "isError:true")
}

func (c comparison) through(tool, input string) answer {
	c.t.Helper()
	a, err := c.bridged.call(prefix+tool, input)
	must(c.t, err)
	return a
}
