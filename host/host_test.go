package host_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/roster"
	"github.com/basisd/basisd/tool"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// says is a Go tool that returns a fixed text.
func says(name, text string) tool.Tool {
	return tool.Func(name, "d", func(context.Context, tool.Call, struct{}) (string, error) { return text, nil })
}

// manifest declares tools that print a fixed text.
func manifest(dir, text string, names ...string) string {
	file := "-- " + dir + "/tools.yaml --\nschema: 1\ntools:\n"
	for _, name := range names {
		file += fmt.Sprintf("  %s: {description: d, command: [printf, %q]}\n", name, text)
	}
	return file
}

func build(t *testing.T, b host.RuntimeBuilder) *host.Runtime {
	t.Helper()
	r, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func on(r *host.Runtime, b *hosttest.Bed) *hosttest.Bed {
	b.Builder = b.Builder.WithRuntime(r)
	return b
}

func TestPrecedence(t *testing.T) {
	b := hosttest.New(t, manifest(".basis", "workspace", "a", "b")+manifest("../config", "global", "a", "b", "c"))
	b.Builder = b.Builder.WithTools(declared.Tool{Name: "a", Description: "d", Command: declared.Words("printf", "supplied ${HOME}")})
	b.Open().Want(host.OK, "a", "", "supplied ${HOME}")
	b.Want(host.OK, "b", "", "workspace")
	b.Want(host.OK, "c", "", "global")
	if got := b.Tools(t.Context())[2]; got.Source != "global:declared" || got.SideEffect != tool.Process {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutDiscovery(t *testing.T) {
	b := hosttest.New(t, "-- .basis/tools.json --\n{broken\n-- ../config/hooks.json --\n{broken\n")
	b.Builder = b.Builder.WithoutDiscovery().
		WithTool(says("native", "hi")).
		WithPlugins(plugins.Plugin{Name: "p", Command: testkit.Command("testplugin")}).
		WithHooks(hooks.Hook{Name: "no", Tools: []string{"pid"}, Command: []string{"echo", `{"decision":"deny"}`}})
	b.Open().Want(host.OK, "native", "", "hi")
	b.Want(host.OK, "echo", "")
	b.Want(host.Denied, "pid", "", "no reason given")
	if _, err := b.Builder.WithRuntime(build(t, b.Runtime)).Open(t.Context()); !errors.Is(err, host.ErrSharedRuntime) {
		t.Errorf("on a shared runtime: %v", err)
	}
}

func TestBuildersAreValues(t *testing.T) {
	first := hosttest.New(t, "")
	base := first.Builder.WithTool(says("a", "")).WithTool(says("b", "")).WithTool(says("c", ""))
	second := hosttest.New(t, "")
	first.Builder, second.Builder = base.WithTool(says("first", "")), base.WithTool(says("second", ""))
	if got := fmt.Sprint(first.Open().Names(), second.Open().Names()); got != "[a b c first] [a b c second]" {
		t.Errorf("got %s", got)
	}
}

func TestThePathIsMadeCanonical(t *testing.T) {
	b := hosttest.New(t, "-- sub/file --\n")
	elsewhere := t.TempDir()
	if err := os.Symlink(filepath.Join(b.Dir, "sub"), filepath.Join(elsewhere, "link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(elsewhere)
	w, err := host.Open(t.Context(), "link/..")
	if err != nil || w.Root() != b.Dir {
		t.Fatalf("got %v, %v", w, err)
	}
	_ = w.Close()
	if _, err := host.Open(t.Context(), "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path: %v", err)
	}
	if _, err := host.Open(t.Context(), "link/file"); err == nil {
		t.Error("a file opened")
	}
}

func TestAHiddenNameReadsLikeAnUnknownOne(t *testing.T) {
	b := hosttest.New(t, manifest(".basis", "mine", "mine", "secret"))
	r := build(t, b.Runtime)
	on(r, hosttest.New(t, manifest(".basis", "theirs", "theirs"))).Open()
	b.Builder = b.Builder.WithToolRoster(roster.Hide("sec*"))
	on(r, b).Open()
	for i, name := range []string{"secret", "theirs", "absent"} {
		_, err := b.Call(t.Context(), host.Request{Tool: name})
		unknown, ok := errors.AsType[*host.UnknownToolError](err)
		if !ok || err.Error() != fmt.Sprintf("unknown tool %q", name) || unknown.Hidden != (name != "absent") {
			t.Fatalf("%s: got %#v", name, err)
		}
		if record := b.Audit()[i]; record.Outcome != "unknown" || strings.Contains(record.Reason, "hidden") != unknown.Hidden {
			t.Errorf("%s: logged %+v", name, record)
		}
	}
	b.Want(host.Unknown, "mien", "", `did you mean "mine"?`)
}

func TestARefusedOpenLeavesNothing(t *testing.T) {
	b := hosttest.New(t, manifest(".basis", "x", "free", "taken")+`
-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: [sh, -c, 'echo $$ > pid; exec "$0" testplugin', "$SELF"]}}
`)
	r := build(t, b.Runtime.WithTool(says("taken", "")))
	_, err := on(r, b).Builder.Open(t.Context())
	if _, ok := errors.AsType[*audience.ConflictError](err); !ok {
		t.Fatalf("got %v", err)
	}
	testkit.Contains(t, err.Error(), `"taken"`, "tools.yaml:4", "held by a runtime tool")
	testkit.Gone(t, b.File("pid"))
	on(r, hosttest.New(t, manifest(".basis", "x", "free", "echo"))).Open().Want(host.OK, "free", "")
}

func TestGlobalFilesServeEveryDirectory(t *testing.T) {
	first := hosttest.New(t,
		manifest("../config", "global", "mine")+"-- ../config/plugins.yaml --\nschema: 1\nplugins: {p: {command: ['$SELF', testplugin]}}\n")
	r := build(t, first.Runtime)
	for _, b := range []*hosttest.Bed{first, hosttest.New(t, "")} {
		on(r, b).Open().Want(host.OK, "mine", "", "global")
		b.Want(host.OK, "whoami", "", b.Dir)
	}
}

type closer struct {
	tool.Tool
	close func() error
}

func (c closer) Close() error { return c.close() }

func TestABlockingCloseStallsNobodyElse(t *testing.T) {
	closing, release := make(chan bool), make(chan bool)
	b := hosttest.New(t, "")
	r := build(t, b.Runtime)
	b.Builder = b.Builder.WithTool(closer{says("t", "old"), func() error {
		close(closing)
		<-release
		return fs.ErrClosed
	}})
	on(r, b).Open()
	closed := make(chan error)
	go func() { closed <- b.Close() }()

	<-closing
	b.Want(host.Interrupted, "t", "", "closed")
	on(r, hosttest.New(t, manifest(".basis", "new", "t"))).Open().Want(host.OK, "t", "", "new")
	close(release)
	if err := <-closed; !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Close lost the tool's error: %v", err)
	}
}

func TestCloseEndsCallsAndLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	b := hosttest.New(t, `
-- .basis/tools.yaml --
schema: 1
tools: {slow: {description: d, command: [sh, -c, "echo $$ > pid; exec sleep 60"]}}
-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: ["$SELF", testplugin]}, broken: {command: ["false"]}}
`)
	r := build(t, b.Runtime)
	on(r, b).Open()
	var calls sync.WaitGroup
	for _, name := range []string{"slow", "wait"} {
		calls.Go(func() {
			if _, err := b.Call(t.Context(), host.Request{Tool: name}); !errors.Is(err, host.ErrClosed) {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
	testkit.Eventually(t, "both calls run", func() bool { return b.File("pid") != "" && b.File("waiting") != "" })
	_ = r.Close()
	calls.Wait()
	testkit.Gone(t, b.File("pid"))
	testkit.Gone(t, b.File("waiting"))
	if _, err := b.Builder.Open(t.Context()); !errors.Is(err, host.ErrClosed) {
		t.Errorf("opening on a closed runtime: %v", err)
	}
}

func TestNoRecordNoCall(t *testing.T) {
	ran := false
	b := hosttest.New(t, "-- ../data --\na file where the folder should be\n")
	b.Builder = b.Builder.WithTool(tool.Func("t", "d",
		func(context.Context, tool.Call, struct{}) (string, error) { ran = true; return "", nil }))
	if b.Open().Want(host.Denied, "t", "", "the audit log cannot be written"); ran {
		t.Error("the tool ran")
	}
}

func TestTheDecisionIsRecordedBeforeTheToolStarts(t *testing.T) {
	b := hosttest.New(t, "")
	b.Builder = b.Builder.WithTool(tool.Func("t", "d", func(_ context.Context, call tool.Call, _ struct{}) (string, error) {
		if record := b.Audit()[0]; record.ID != call.ID || record.Decision != "allow" || record.Outcome != "running" {
			t.Errorf("during the call: %+v", record)
		}
		panic("boom")
	}))
	b.Open().Want(host.Failed, "t", "", "panicked: boom")
	b.Want(host.Invalid, "t", "{bad")
	if log := b.Audit(); log[0].Outcome != "error" || log[0].Reason != "it panicked: boom" ||
		log[1].Outcome != "invalid" || string(log[1].Input) != `"{bad"` {
		t.Errorf("afterwards: %+v", log)
	}
}

func TestDecideRunsAndRecordsNothing(t *testing.T) {
	b := hosttest.Open(t, `
-- .basis/tools.yaml --
schema: 1
tools: {t: {description: d, command: [sh, -c, "echo yes > ran"]}}
-- .basis/hooks.yaml --
schema: 1
hooks: [{name: doubt, command: [echo, '{"decision":"ask","reason":"why?"}']}]
`)
	v, err := b.Decide(t.Context(), host.Request{Tool: "t"})
	if err != nil || v.Decision != hooks.Ask || v.By != "doubt" || b.File("ran") != "" || len(b.Audit()) != 0 {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestOpenWarnsOfGuardsThatWillNeverBeAsked(t *testing.T) {
	b := hosttest.Open(t, `
-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: ["$SELF", testplugin]}}
-- .basis/hooks.yaml --
schema: 1
hooks: [{name: right, tools: [echo], command: ["true"]}, {name: typo, tools: [ecko], command: ["true"]}]
-- .basis/hook.yml --
-- ../configd/hooks.json --
`)
	testkit.Contains(t, b.Logged(), `"ecko" matches no tool; did you mean "echo"?`,
		"hook.yml: this file is not read", "configd/hooks.json: this file is not read")
	if strings.Count(b.Logged(), "\n") != 3 {
		t.Errorf("other warnings:\n%s", b.Logged())
	}
}
