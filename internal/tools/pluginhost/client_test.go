package pluginhost_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const self = `command: ["$SELF", testplugin]`

// onePlugin is a workspace with the declared tool "other" and the plugin "p", given as the inside of a YAML flow mapping.
func onePlugin(fields string) string {
	return "-- .basis/tools.yaml --\nschema: 1\ntools: {other: {description: d, command: [echo, fine]}}\n" +
		"-- .basis/plugins.yaml --\nschema: 1\nplugins:\n  p: {" + fields + "}\n"
}

func TestCalls(t *testing.T) {
	t.Setenv("PRIVATE", "1")
	t.Setenv("SECRET", "hunter2&token")
	b := hosttest.Open(t, onePlugin(self+`, env: {TOKEN: "${SECRET}"}, config: {any: [9007199254740993, 1.10]}`))
	pid := b.Want(host.OK, "pid", "")

	b.Want(host.OK, "echo", `{"big":9007199254740993}`, `{"big":9007199254740993}`)
	b.Want(host.OK, "config", "", "[9007199254740993,1.10]")
	b.Want(host.OK, "whoami", "", "test in "+b.Dir)
	b.Want(host.OK, "image", "", "a picture\n[image: image/png, 4 bytes]")
	b.Want(host.Invalid, "flood", `{"mib":1}`, "unknown property 'mib'")
	if env := b.Want(host.OK, "env", "", "TOKEN=hunter2&token"); strings.Contains(env, "PRIVATE") {
		t.Errorf("our environment leaked:\n%s", env)
	}
	b.Want(host.OK, "log", "")
	testkit.Eventually(t, "the plugin's line is logged",
		func() bool { return strings.Contains(b.Logged(), `[WARN]  p: disk is low: token="***"`) })

	// None of these costs the plugin its life.
	b.Want(host.Failed, "fail", "", "it went wrong")
	b.Want(host.Failed, "panic", "", "panicked: oh no")
	b.Want(host.Failed, "bad_structure", "", "not a JSON object")
	b.Want(host.OK, "bad_text", "", "caf\uFFFD")
	b.Want(host.OK, "read_stdin", "", "read 0 bytes")
	b.Want(host.OK, "print", "", "printed")
	b.Want(host.OK, "flood", `{"MiB":9}`, "[output cut at 8 MiB; 1048576 more")
	b.Want(host.Failed, "flood", `{"MiB":33}`, "limit of 32 MiB")
	b.Want(host.OK, "pid", "", pid)

	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	testkit.Gone(t, pid)
}

func TestTheLargestInput(t *testing.T) {
	input := `{"s":"` + strings.Repeat("x", tool.MaxInput-8) + `"}`
	if got := hosttest.Open(t, onePlugin(self)).Want(host.OK, "echo", input); got != input {
		t.Errorf("%d bytes came back, of %d", len(got), len(input))
	}
}

func TestProgress(t *testing.T) {
	var got []tool.Progress
	_, err := hosttest.Open(t, onePlugin(self)).Call(t.Context(),
		host.Request{Tool: "count", OnProgress: func(p tool.Progress) { got = append(got, p) }})
	if want := "[{1 3 step 1} {2 3 step 2} {3 3 step 3}]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestConcurrentCalls(t *testing.T) {
	b := hosttest.Open(t, onePlugin(self))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if _, text := b.Try("meet", ""); text != "met" {
				t.Error(text)
			}
		})
	}
	wg.Wait()
}

func TestCancellation(t *testing.T) {
	b := hosttest.Open(t, onePlugin(self))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := b.Call(ctx, host.Request{Tool: "wait"})
		done <- err
	}()
	testkit.Eventually(t, "the call has begun", func() bool { return b.File("waiting") != "" })
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) || b.Audit()[0].Outcome != "interrupted" {
		t.Errorf("got %v, logged as %s", err, b.Audit()[0].Outcome)
	}
	testkit.Eventually(t, "the plugin is told", func() bool { return b.File("cancelled") != "" })
}

func TestACrashIsAnErrorARestartAndNoReplay(t *testing.T) {
	b := hosttest.Open(t, onePlugin(self))
	before := b.Want(host.OK, "pid", "")
	b.Want(host.Failed, "crash", "", "exited with code 3", "last words", "not repeated")
	if after := b.Want(host.OK, "pid", ""); after == before || b.File("crashes") != "once\n" {
		t.Errorf("process %s, then %s; the crash ran %q", before, after, b.File("crashes"))
	}
}

func TestAFrozenPluginIsReplaced(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t, onePlugin(self+", timeout_ms: 1000"))
	var pid string
	answers := func() bool {
		outcome, text := b.Try("pid", "")
		pid = text
		return outcome == host.OK
	}
	testkit.Eventually(t, "it answers", answers)
	b.Want(host.Failed, "freeze", "", "timed out after 1s")
	testkit.Gone(t, pid)
	testkit.Eventually(t, "it answers again", answers)
}

func TestARestartTakesTheNewCatalogUnlessANameIsTaken(t *testing.T) {
	b := hosttest.Open(t, onePlugin(self+", config: {names_file: names}")+"-- names --\nold\n")
	changes := make(chan bool, 100)
	b.OnChange(func() { changes <- true })

	testkit.Write(t, b.Dir, "-- names --\nnew\n")
	b.Want(host.Failed, "crash", "")
	<-changes
	b.Want(host.OK, "new", "")
	b.Want(host.Unknown, "old", "")

	testkit.Write(t, b.Dir, "-- names --\nother\n")
	b.Want(host.Failed, "crash", "")
	<-changes
	testkit.Eventually(t, "the start has failed",
		func() bool { _, text := b.Try("echo", ""); return strings.Contains(text, "not running") })
	if names := b.Names(); !slices.Equal(names, []string{"other"}) {
		t.Errorf("offered: %v", names)
	}
	b.Want(host.OK, "other", "", "fine")
	b.Want(host.Unknown, "echo", "", `plugin "p" is not running`, "the name is held")
}

func TestACallThatWaitedOutARestartNeedsTheToolItWasCheckedFor(t *testing.T) {
	b := hosttest.New(t, onePlugin(self+", config: {names_file: names}")+"-- names --\nold\n")
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithInterceptor(hooks.Interceptor{
		Name: "meanwhile", Tools: []string{"old"}, Timeout: time.Minute,
		Func: func(context.Context, hooks.Request) (hooks.Answer, error) {
			testkit.Write(t, b.Dir, "-- names --\n")
			b.Try("crash", "")
			return hooks.Answer{Decision: hooks.Allow}, nil
		},
	}))
	b.Open().Want(host.Failed, "old", "", "not run", "changed this tool")
}

func TestRevokedConsentStopsARunningPlugin(t *testing.T) {
	var revoked atomic.Bool
	b := hosttest.New(t, onePlugin(self))
	b.Builder = b.Builder.WithGate(func(host.Entry) error {
		if revoked.Load() {
			return errors.New("revoked")
		}
		return nil
	})
	b.Open().Want(host.OK, "echo", "")
	revoked.Store(true)
	b.Want(host.Failed, "echo", "", "revoked")
}

func TestOnFirstUseAContestedNameGoesToTheFirstPlugin(t *testing.T) {
	b := hosttest.New(t,
		onePlugin(`command: [sh, -c, 'sleep 0.2; exec "$0" testplugin', "$SELF"], config: {any: slow}`)+"  q: {"+self+"}\n")
	b.Builder = b.Builder.WithLazyStart()
	b.Open().Want(host.OK, "config", "", "slow")
	b.Want(host.Unknown, "none", "", `plugin "q"`, "the name is held")
}

func TestLazyStart(t *testing.T) {
	b := hosttest.New(t, onePlugin("command: [./start]")+"-- start --\n#!/bin/sh\necho yes > started\nexec '$SELF' testplugin\n")
	b.Builder = b.Builder.WithLazyStart()
	if b.Open().Want(host.OK, "other", ""); b.File("started") != "" {
		t.Error("a declared tool's call started the plugin")
	}
	b.Want(host.OK, "echo", "")
}

func TestALongTemporaryFolder(t *testing.T) {
	long := t.TempDir() + "/" + strings.Repeat("x", 120)
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	b := hosttest.New(t, onePlugin(self))
	t.Setenv("TMPDIR", long)
	b.Open().Want(host.OK, "echo", "")
}
