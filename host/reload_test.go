package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

const longLived = `
-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: [./plugin]}}
-- plugin --
#!/bin/sh
exec "$SELF" testplugin
-- .mcp.json --
{"mcpServers": {"s": {"command": "$SELF", "args": ["testserver"]}}}
`

func hookThatSays(answer, more string) string {
	return "-- .basis/hooks.yaml --\nschema: 1\nhooks: [{name: guard, command: [echo, '" + answer + "']" + more + "}]\n"
}

func reload(t *testing.T, b *hosttest.Bed, edit string) {
	t.Helper()
	testkit.Write(t, b.Dir, edit)
	if err := b.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	b := hosttest.Open(t, longLived+manifest(".basis", "one", "a"))
	var changes atomic.Int32
	b.OnChange(func() { changes.Add(1) })
	plugin, server := b.Want(host.OK, "pid", ""), b.Want(host.OK, "mcp__s__pid", "")

	reload(t, b, manifest(".basis", "two", "a"))
	b.Want(host.OK, "a", "", "two")
	reload(t, b, manifest(".basis", "two", "b"))
	b.Want(host.Unknown, "a", "")
	b.Want(host.OK, "pid", "", plugin)
	if changes.Load() != 1 {
		t.Errorf("%d notifications for one change to the list", changes.Load())
	}

	reload(t, b, "-- plugin --\n#!/bin/sh\nREBUILT=yes exec \"$SELF\" testplugin\n")
	b.Want(host.OK, "env", "", "REBUILT=yes")
	testkit.Gone(t, plugin)
	b.Want(host.OK, "mcp__s__pid", "", server)

	reload(t, b, "-- .mcp.json --\n")
	b.Want(host.Unknown, "mcp__s__pid", "")
	testkit.Gone(t, server)
}

func TestABadEditKeepsTheLastGoodState(t *testing.T) {
	deny := hookThatSays(`{"decision":"deny"}`, ", tools: [guarded]")
	for want, edit := range map[string]string{
		"tools.yaml:2":                "-- .basis/tools.yaml --\nschema: 1\ntools: {a: [\n",
		".mcp.json:1":                 "-- .mcp.json --\n{\"mcpServers\": {\n",
		"the name is held":            manifest(".basis", "two", "a", "guarded", "echo"),
		"list of hooks is gone":       "-- .basis/hooks.yaml --\n",
		"`schema: 1` and `hooks: []`": "-- .basis/hooks.yaml --\nschema: 1\nhooks:\n",
		"hooks.yaml: its list of":     "",
	} {
		b := hosttest.Open(t, longLived+manifest(".basis", "one", "a", "guarded")+deny)
		plugin := b.Want(host.OK, "pid", "")
		if testkit.Write(t, b.Dir, edit); edit == "" {
			_ = os.Remove(filepath.Join(b.Dir, ".basis", "hooks.yaml"))
		}
		testkit.Contains(t, fmt.Sprint(b.Reload(t.Context())), want)
		b.Want(host.OK, "a", "", "one")
		b.Want(host.Denied, "guarded", "")
		b.Want(host.OK, "pid", "", plugin)

		reload(t, b, manifest(".basis", "one", "guarded")+"-- .mcp.json --\n-- .basis/hooks.yaml --\nschema: 1\nhooks: []\n")
		b.Want(host.OK, "guarded", "")
	}
}

func TestAPluginStaysUntilItsReplacementStarts(t *testing.T) {
	for want, script := range map[string]string{
		"exited with code 1": `[ -e ready ] || exit 1`,
		"the name is held":   `[ -e ready ] && : > names || echo search > names`,
	} {
		b := hosttest.Open(t, strings.Replace(longLived, "[./plugin]", "[./plugin], config: {names_file: names}", 1))
		plugin := b.Want(host.OK, "pid", "")
		reload(t, b, "-- plugin --\n#!/bin/sh\n"+script+"\nexec \"$SELF\" testplugin\n"+
			hookThatSays(`{"decision":"deny"}`, ", tools: [echo]"))
		b.Want(host.OK, "pid", "", plugin)
		b.Want(host.Denied, "echo", "")
		testkit.Contains(t, status(t, b).Sources[0].Trouble, want)
		testkit.Contains(t, b.Logged(), "goes on as it was", want)

		testkit.Write(t, b.Dir, "-- ready --\n")
		testkit.Gone(t, plugin)
		b.Want(host.OK, "pid", "")
	}
}

func status(t *testing.T, b *hosttest.Bed) host.Status {
	s, err := b.Status()
	testkit.Must(t, err)
	return s
}

func TestANewGuardDoesNotWaitOnAnUnrelatedMistake(t *testing.T) {
	b := hosttest.Open(t, manifest(".basis", "one", "a"))
	testkit.Write(t, b.Dir, "-- .mcp.json --\n{\n"+hookThatSays(`{"decision":"deny"}`, ""))
	testkit.Contains(t, fmt.Sprint(b.Reload(t.Context())), ".mcp.json:1")
	b.Want(host.Denied, "a", "")
}

func TestFileToolsKeepOutOfOurOwnFolders(t *testing.T) {
	b := hosttest.New(t, "")
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithConfigDir(b.Dir + "/.config/basis").WithDataDir(b.Dir + "/data"))
	b.Open().Want(host.OK, "write_file", `{"path": ".config/other", "content": ""}`)
	for _, path := range []string{".config/basis/hooks.json", "data/trust/x.jsonl"} {
		b.Want(host.Failed, "write_file", `{"path": "`+path+`", "content": ""}`, "never change")
	}
}

func TestACallInFlightKeepsItsHooksAndItsPlugin(t *testing.T) {
	b := hosttest.Open(t, longLived+hookThatSays(`{"decision":"replace","output":"old policy"}`, ", event: post_tool_use, tools: [wait]"))
	done := make(chan string)
	go func() {
		_, text := b.Try("wait", "")
		done <- text
	}()
	testkit.Eventually(t, "the call has begun", func() bool { return b.File("waiting") != "" })

	reload(t, b, hookThatSays(`{"decision":"deny"}`, ", tools: [wait]"))
	reload(t, b, "-- .basis/plugins.yaml --\n")
	b.Want(host.Unknown, "wait", "")
	testkit.Write(t, b.Dir, "-- go on --\nnow\n")
	if text := <-done; text != "old policy" || b.Audit()[0].Outcome != "ok" {
		t.Errorf("got %q, logged as %s", text, b.Audit()[0].Outcome)
	}
	testkit.Gone(t, b.File("waiting"))
}

func TestWatchTriesAFailedReloadAgain(t *testing.T) {
	b, holder := hosttest.New(t, ""), hosttest.New(t, manifest(".basis", "theirs", "a"))
	runtime, err := b.Runtime.Build()
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	b.Builder, holder.Builder = b.Builder.WithRuntime(runtime), holder.Builder.WithRuntime(runtime)
	holder.Open()
	go b.Open().Watch(t.Context())
	testkit.Write(t, b.Dir, manifest(".basis", "ours", "a"))
	testkit.Eventually(t, "the name is refused", func() bool { return status(t, b).Stale })
	_ = holder.Close()
	testkit.Eventually(t, "the reload goes through", func() bool { return !status(t, b).Stale })
	b.Want(host.OK, "a", "", "ours")
}

func TestWatchFollowsEditsWhileCallsGoOn(t *testing.T) {
	b := hosttest.New(t, longLived+manifest(".basis", "one", "a"))
	consent := filepath.Join(b.Dir, "consent")
	b.Builder = b.Builder.WithGate(func(e host.Entry) error {
		if e.Name == "late" && testkit.Read(consent) == "" {
			return errors.New("no consent")
		}
		return nil
	})
	b.Open()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { b.Watch(ctx, consent) })
	for _, name := range []string{"a", "echo", "mcp__s__echo"} {
		running.Go(func() {
			for ctx.Err() == nil {
				if outcome, text := b.Try(name, ""); outcome != host.OK {
					t.Errorf("%s: %s", name, text)
					return
				}
			}
		})
	}
	after := func(edit, name string, want host.Outcome, part string) {
		t.Helper()
		testkit.Write(t, b.Dir, edit)
		testkit.Eventually(t, fmt.Sprintf("%s gives %s", name, part), func() bool {
			outcome, text := b.Try(name, "")
			return outcome == want && strings.Contains(text, part)
		})
	}

	after(manifest(".basis", "two", "a", "b"), "b", host.OK, "two")
	testkit.Write(t, b.Dir, "-- .basis/tools.yaml --\nschema: 1\ntools: {a: [\n")
	testkit.Eventually(t, "the edit is refused", func() bool { return status(t, b).Stale })
	b.Want(host.OK, "b", "", "two")
	after(manifest(".basis", "three", "a", "b"), "b", host.OK, "three")
	testkit.Contains(t, b.Logged(), "keeping the last good state")
	after(manifest("../config", "global", "c"), "c", host.OK, "global")
	after(hookThatSays(`{"decision":"deny"}`, ", tools: [b]"), "b", host.Denied, "guard")
	after("-- plugin --\n#!/bin/sh\nREBUILT=yes exec \"$SELF\" testplugin\n", "env", host.OK, "REBUILT=yes")
	server := `{"command": "$SELF", "args": ["testserver"]}`
	after("-- .mcp.json --\n{\"mcpServers\": {\"s\": "+server+", \"late\": "+server+"}}\n", "mcp__late__echo", host.Unknown, "no consent")
	after("-- consent --\nyes\n", "mcp__late__echo", host.OK, "echo")
}

func TestPostures(t *testing.T) {
	noShell := func(b host.WorkspaceBuilder) host.WorkspaceBuilder { return b.WithShell(false) }
	for want, posture := range map[string]func(host.WorkspaceBuilder) host.WorkspaceBuilder{
		"a edit_file execute list_files read_file search write_file": func(b host.WorkspaceBuilder) host.WorkspaceBuilder { return b },
		"a edit_file list_files read_file search write_file":         noShell,
		"list_files read_file search":                                host.WorkspaceBuilder.WithReadOnly,
	} {
		b := hosttest.New(t, manifest(".basis", "x", "a"))
		b.Builder = posture(b.Builder)
		var names []string
		for _, info := range b.Open().Tools(t.Context()) {
			names = append(names, info.Name)
		}
		if outcome, _ := b.Try("execute", `{"argv":["true"]}`); strings.Join(names, " ") != want ||
			(outcome == host.OK) != strings.Contains(want, "execute") {
			t.Errorf("got %v and execute %s, want %s", names, outcome, want)
		}
	}
}

func TestAHookMatchesABridgedToolByItsOriginalNameToo(t *testing.T) {
	b := hosttest.Open(t, `
-- .mcp.json --
{"mcpServers": {"my.docs": {"command": "$SELF", "args": ["testserver"]}}}
-- catalog --
{"name": "pages.get"}
`+hookThatSays(`{"decision":"deny"}`, `, tools: ["mcp__my.docs__pages.*"]`))
	b.Want(host.Denied, b.Names()[0], "")
}
