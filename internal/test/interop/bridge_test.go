//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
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
	return comparison{t, direct, dial(t, u.bridge(t, vetoSecrets, map[string]string{"real": entry}))}
}

// bridge serves a repository with these files and entries of .mcp.json. It returns the URL once every server's tools are there.
func (u user) bridge(t *testing.T, archive string, entries map[string]string) string {
	t.Helper()
	servers := rawjson.Object{}
	for name, entry := range entries {
		servers[name] = []byte(entry)
	}
	dir := u.repository(t, fmt.Sprintf("%s-- .mcp.json --\n%s", archive, rawjson.Must(object{"mcpServers": servers})))
	url := u.serve(t, nil, "-C", dir) + "/mcp"
	s := dial(t, url)
	for name := range entries {
		offered := func() bool { return strings.Contains(fmt.Sprint(s.tools(t)), "mcp__"+name+"__") }
		testkit.Eventually(t, name+"'s tools are offered", offered)
	}
	return url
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
	for _, question := range want.Asked {
		question["message"] = fmt.Sprint(`The MCP server "real" asks: `, question["message"])
	}
	if diff := cmp.Diff(want, c.through(tool, input)); diff != "" {
		c.t.Errorf("%s %s (-direct +bridged):\n%s", tool, input, diff)
	}
}

// sameResult is sameAnswer for any other request. The server itself gets params without the prefix.
func (c comparison) sameResult(method, params string, parts ...string) {
	c.t.Helper()
	var direct, bridged object
	must(c.t, json.Unmarshal([]byte(strings.ReplaceAll(params, prefix, "")), &direct), json.Unmarshal([]byte(params), &bridged))
	want := c.direct.must(c.t, method, direct)
	testkit.Contains(c.t, fmt.Sprint(want), parts...)
	if diff := cmp.Diff(want, c.bridged.must(c.t, method, bridged)); diff != "" {
		c.t.Errorf("%s %s (-direct +bridged):\n%s", method, params, diff)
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
