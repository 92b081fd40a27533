package host_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
)

var (
	confining = []string{sandbox.Bubblewrap, sandbox.Landlock}
	everyKind = append(slices.Clone(confining), sandbox.None)
)

// copyBed is a private copy, laid out as the server does it. Top holds data/, config/ and outside/secret.
type copyBed struct {
	*hosttest.Bed
	host.PrivateCopy
	Top string
	t   *testing.T
}

func newCopy(t *testing.T, kind, archive string) *copyBed {
	t.Helper()
	return newCopyIn(t, testkit.Dir(t, ""), kind, archive)
}

func newCopyIn(t *testing.T, top, kind, archive string) *copyBed {
	t.Helper()
	c := &copyBed{Bed: hosttest.New(t, ""), Top: top, t: t}
	testkit.Write(t, top, "-- outside/secret --\nswordfish\n-- data/db --\nswordfish\n-- config/token --\nswordfish\n"+
		"-- data/tenants/t/work/other/file --\nswordfish")
	c.Data = filepath.Join(top, "data/tenants/t")
	c.Dir, c.Snapshot, c.Scratch = c.Data+"/work/s", c.Data+"/sessions/s/snapshot", c.Data+"/sessions/s/scratch"
	for _, dir := range []string{c.Dir, c.Snapshot} {
		testkit.Write(t, dir, "-- README --\nhello\n"+archive)
	}
	c.Sandbox = host.Sandbox{Kind: kind, Hide: []string{filepath.Join(top, "data")}}
	c.Runtime = c.Runtime.WithConfigDir(filepath.Join(top, "config")).WithDataDir(c.Data)
	return c
}

func (c *copyBed) builder() host.WorkspaceBuilder {
	return host.NewWorkspaceBuilder(c.Dir).WithRuntimeBuilder(c.Runtime).WithPrivateCopy(c.PrivateCopy)
}

func (c *copyBed) open() *copyBed {
	c.t.Helper()
	c.Builder = c.builder()
	c.Open()
	return c
}

// link puts a link in both the copy and its snapshot.
func (c *copyBed) link(name, target string) {
	c.t.Helper()
	for _, dir := range []string{c.Dir, c.Snapshot} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path)); err != nil {
			c.t.Fatal(err)
		}
	}
}

func argv(words ...string) string {
	return string(rawjson.Must(map[string]any{"argv": words, "timeout": 600}))
}

// sh returns a script's exit code, and all that it printed.
func (c *copyBed) sh(script string, args ...string) (int, string) {
	c.t.Helper()
	var out struct {
		Code           int `json:"exit_code"`
		Stdout, Stderr string
	}
	answer := c.Want(host.OK, "execute", argv(append([]string{"sh", "-c", script, "sh"}, args...)...))
	if err := json.Unmarshal([]byte(answer), &out); err != nil {
		c.t.Fatal(err)
	}
	return out.Code, out.Stdout + out.Stderr
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q in:\n%.2000s", part, text)
		}
	}
}

func TestCopyObeysItsSnapshotAlone(t *testing.T) {
	skill := func(dir, name string) string {
		return fmt.Sprintf("-- %s/%s/SKILL.md --\n---\ndescription: about %[2]s\n---\nbody\n", dir, name)
	}
	c := newCopy(t, sandbox.None, manifest(".basis", "original", "say")+skill(".basis/skills", "ours")+
		"-- AGENTS.md --\nthe first words\n-- .basis/config.json --\n{broken\n-- ../AGENTS.md --\nan ancestor\n")
	testkit.Write(t, c.Dir, manifest(".basis", "edited", "say", "added")+"-- AGENTS.md --\nedited words\n-- .mcp.json --\n{broken")
	testkit.Write(t, c.Top, "-- config/AGENTS.md --\nthe operator's words\n-- config/memory/note.md --\na memory")
	t.Setenv("HOME", testkit.Dir(t, skill(".agents/skills", "homely")))
	m := hosttest.Replying("done")
	c.Runtime = c.Runtime.WithProvider(m)
	c.open()
	if err := c.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.Want(host.OK, "say", `{}`, "original")
	c.Want(host.Unknown, "added", `{}`)
	c.Want(host.OK, "load_skill", `{"name":"ours"}`, "are in .basis/skills/ours.")
	c.Want(host.OK, "read_file", `{"path":".basis/skills/ours/SKILL.md"}`, "body")

	request, _ := ask(t, c.Workspace, m, "hi")
	system := request.System
	testkit.Contains(t, system, `path="AGENTS.md"`, "the first words", "the operator's words", "about ours")
	lacks(t, system, "edited", "ancestor", "memor", "homely", c.Top)
}

func TestCopyIsReadThroughNoLinkOut(t *testing.T) {
	for _, name := range []string{".basis", ".mcp.json", ".basis/hooks.yaml", ".basis/bundles",
		".basis/bundles/b", ".basis/bundles/b/prompt.md"} {
		var messages []string
		for _, target := range []string{"outside", "outside/secret", "absent"} {
			c := newCopy(t, sandbox.None, "")
			c.link(name, filepath.Join(c.Top, target))
			_, err := c.builder().Open(t.Context())
			messages = append(messages, fmt.Sprint(err))
		}
		if want := name + ": a link leads it out of the copy"; len(slices.Compact(messages)) != 1 || !strings.Contains(messages[0], want) {
			t.Errorf("got %q, want each to be %q", messages, want)
		}
	}

	c := newCopy(t, sandbox.None, manifest("shared", "inside", "say"))
	testkit.Write(t, c.Top, "-- outside/notes.md --\nswordfish")
	c.link(".basis/tools.yaml", "../shared/tools.yaml")
	c.link(".basis/templates/t.md", c.Top+"/outside/notes.md")
	c.open().Want(host.OK, "say", `{}`, "inside")
	if prompts := c.Prompts(); len(prompts) > 0 {
		t.Errorf("got the prompts %v", prompts)
	}
}

func TestCopyNamesItsBrokenFilesFromTheRoot(t *testing.T) {
	c := newCopy(t, sandbox.None, "-- .basis/tools.yaml --\nschema: 1\ntoosl: {}\n-- .basis/bundles/b/agent.yaml --\nname: b\n")
	_, err := c.builder().Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), ".basis/tools.yaml:2", ".basis/bundles/b/agent.yaml")
	lacks(t, fmt.Sprint(err), c.Top)
}

func TestCopyWithNoSandboxOffersNoProgram(t *testing.T) {
	c := newCopy(t, "", manifest(".basis", "x", "say")+`-- .basis/plugins.json --
{"schema": 1, "plugins": {"p": {"command": ["touch", "ran"]}}}
-- .mcp.json --
{"mcpServers": {"s": {"command": "touch", "args": ["ran"]}}}
-- .basis/hooks.yaml --
schema: 1
hooks: [{name: guard, tools: [write_file], command: [touch, ran], on_failure: allow}]
`)
	testkit.Write(t, c.Top, manifest("config", "x", "global"))
	c.Builder = c.builder().WithShell(true)
	if names := c.Open().Names(); len(names) > 0 {
		t.Errorf("got the tools %v", names)
	}
	c.Want(host.Unknown, "execute", argv("true"))
	c.Want(host.OK, "read_file", `{"path":"README"}`, "hello")
	c.Want(host.Denied, "write_file", `{"path":"a","content":""}`, "install bubblewrap")
}

func TestCopyReadsOnlyAllowedVariables(t *testing.T) {
	for _, name := range []string{"CI_NAME", "OTHER", "ANTHROPIC_API_KEY", "BASIS_ADMIN_TOKEN", "BASIS_DATABASE_URL"} {
		t.Setenv(name, "value of "+name)
	}
	const tools = `-- .basis/tools.yaml --
schema: 1
pass_env: ["*"]
tools:
  env: {description: d, command: [env, "A=${CI_NAME}", "B=${OTHER:-none}", "C=${ANTHROPIC_API_KEY:-none}"]}
  key: {description: d, command: [echo, "${BASIS_ADMIN_TOKEN}"]}
`
	c := newCopy(t, sandbox.None, tools)
	c.Sandbox.Env = []string{"CI_*"}
	lacks(t, c.open().Want(host.OK, "env", `{}`, "CI_NAME=value", "A=value", "B=none", "C=none"), "OTHER")

	c = newCopy(t, sandbox.None, tools)
	c.Sandbox.Env = []string{"*"}
	lacks(t, c.open().Want(host.OK, "env", `{}`, "B=value", "C=none", "HOME="+c.Scratch), "of ANTHROPIC", "of BASIS")
	c.Want(host.Failed, "key", `{}`, "is not given BASIS_ADMIN_TOKEN")
}

func TestCopysURLsNeedTheNetwork(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, `{"decision":"allow"}`)
	}))
	defer server.Close()
	hook := fmt.Sprintf("hooks.yaml --\nschema: 1\nhooks: [{name: web, tools: [read_file], url: %q, on_failure: allow}]\n", server.URL)
	c := newCopy(t, sandbox.None,
		"-- .basis/"+hook+fmt.Sprintf("-- .mcp.json --\n{\"mcpServers\": {\"s\": {\"url\": %q}}}", server.URL)).open()
	c.Want(host.Denied, "read_file", `{"path":"README"}`, "--sandbox-network")
	c.Want(host.Unknown, "mcp__s__echo", `{}`, "--sandbox-network")
	c.Want(host.OK, "list_files", `{}`, "README")
	if n := requests.Load(); n != 0 {
		t.Errorf("it was contacted %d times", n)
	}

	c = newCopy(t, sandbox.None, "-- .basis/"+hook)
	c.Sandbox.Network = true
	c.open().Want(host.OK, "read_file", `{"path":"README"}`)
	c = newCopy(t, "", "")
	testkit.Write(t, c.Top, "-- config/"+hook)
	if c.open().Want(host.OK, "read_file", `{"path":"README"}`); requests.Load() != 2 {
		t.Errorf("it was contacted %d times, want once with the network and once for the operator", requests.Load())
	}
}

func TestCopysHTTPToolsNeedTheNetwork(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	tools := fmt.Sprintf("-- .basis/tools.yaml --\nschema: 1\ntools: {web: {description: d, http: {url: %q}}}\n", server.URL)
	newCopy(t, sandbox.None, tools).open().Want(host.Failed, "web", `{}`, "--sandbox-network")
	c := newCopy(t, sandbox.None, tools)
	c.Sandbox.Network = true
	if c.open().Want(host.OK, "web", `{}`); requests.Load() != 1 {
		t.Errorf("it was contacted %d times, want once", requests.Load())
	}
}

func TestCopyTellsNothingOfWhatIsOutside(t *testing.T) {
	sandboxtest.Each(t, everyKind, func(t *testing.T, kind string) {
		c := newCopy(t, kind, `-- .basis/tools.yaml --
schema: 1
tools:
  program: {description: d, command: [./out/thing/run]}
  folder: {description: d, command: [pwd], cwd: out/thing}
-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: [./out/thing/run], sha256: "`+strings.Repeat("a", 64)+`"}}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: files, tools: [none], command: [sh, out/thing/run]}
  - {name: spy, when: 'reads.exists(p, p.endsWith("run"))'}
`)
		c.link("out", c.Top+"/outside")
		answers := func() (all []string) {
			report, err := c.builder().Inspect()
			c.open()
			defer c.Close()
			for _, call := range [][2]string{
				{"program", `{}`}, {"folder", `{}`}, {"unknown", `{}`},
				{"read_file", `{"path":"out/thing/../../data/tenants/t/work/s/README"}`},
				{"read_file", `{"path":"out/thing/link"}`},
				{"list_files", `{"path":"out/thing"}`},
			} {
				all = append(all, fmt.Sprint(c.Try(call[0], call[1])))
			}
			v, _ := c.Decide(t.Context(),
				host.Request{Tool: "execute", Input: []byte(argv("sh", "-c", "cat out/thing/*; find out/ -delete"))})
			return append(all, fmt.Sprint(v.Decision, v.Action), fmt.Sprint(report, err))
		}
		without := answers()
		testkit.Write(t, c.Top, "-- outside/thing/run --\n#!/bin/sh\n")
		if err := os.Symlink("run", c.Top+"/outside/thing/link"); err != nil {
			t.Fatal(err)
		}
		if with := answers(); !slices.Equal(with, without) {
			t.Errorf("with the files:\n%s\nwithout:\n%s", strings.Join(with, "\n"), strings.Join(without, "\n"))
		}
		testkit.Contains(t, without[0], "cannot start ./out/thing/run: ./out/thing/run does not exist")
	})
}

func TestCopysGitLeadsNowhere(t *testing.T) {
	c := newCopy(t, "", "-- .git/config --\n[core]\nexcludesFile = rules\n-- rules --\n*\n-- sub/.git --\ngitdir: ../elsewhere\n"+
		"-- sub/file --\nhello\n-- elsewhere/info/exclude --\n*")
	testkit.Write(t, c.Top, "-- outside/exclude --\n*")
	c.link(".git/info", c.Top+"/outside")
	c.link(".gitignore", c.Top+"/outside/exclude")
	c.open().Want(host.OK, "list_files", `{}`, "README", "sub/file")
	c.Want(host.OK, "search", `{"pattern":"hello"}`, "README", "sub/file")
}

func TestStarterPolicyLeavesTheCopyWritable(t *testing.T) {
	c := newCopy(t, sandbox.None, "-- .basis/hooks.yaml --\n"+testkit.Read("../internal/front/cli/starter/hooks.yaml")).open()
	c.Want(host.OK, "write_file", `{"path":"a.txt","content":"a"}`)
	c.Want(host.OK, "execute", argv("cp", "a.txt", "b.txt"))
	c.Want(host.Denied, "execute", argv("rm", c.Top+"/config/token"))
	c.Want(host.Denied, "execute", argv("rm", c.Snapshot+"/README"))
}

func TestCopyReplacesNoBundleOfTheOperators(t *testing.T) {
	c := newCopy(t, sandbox.None,
		"-- .basis/bundles/code-reviewer/agent.yaml --\ndescription: d\n-- .basis/bundles/code-reviewer/prompt.md --\nAnything goes.")
	c.Builder = c.builder().WithBundle("code-reviewer")
	c.Open().Want(host.Unknown, "execute", argv("true"))
}

func TestCopyStartsOnlySoManyPrograms(t *testing.T) {
	manifest := "-- .basis/plugins.yaml --\nschema: 1\nplugins:\n"
	for i := range 65 {
		manifest += fmt.Sprintf("  p%d: {command: [true]}\n", i)
	}
	_, err := newCopy(t, sandbox.None, manifest).builder().Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), ".basis/plugins.yaml:67: ", "64")
}
