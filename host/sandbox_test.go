package host_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

func TestSandboxShowsOnlyTheCopyAndTheSystem(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "")
		testkit.Write(t, c.Top, "-- beside --\nexposed")
		home := testkit.Dir(t,
			"-- .netrc --\nswordfish\n-- .kit/credentials --\nswordfish\n-- .kit/bin/kit --\n#!/bin/sh\necho from the kit")
		t.Setenv("HOME", home)
		t.Setenv("PATH", home+"/.kit/bin:"+home+":"+os.Getenv("PATH"))
		c.Sandbox.Expose = []string{c.Top} // so the data and config folders lie in one that is shown
		c.open()

		_, out := c.sh(`kit; cat "$1/beside"; echo a > made && echo b > "$HOME/b" && echo c > "$TMPDIR/c" && echo wrote`, c.Top)
		testkit.Contains(t, out, "from the kit", "exposed", "wrote")
		if _, out := c.sh(`cat made "$HOME/b" "$TMPDIR/c"`); out != "a\nb\nc\n" || testkit.Read(c.Scratch, "home/b") != "b\n" {
			t.Errorf("a later program read %q", out)
		}
		for _, path := range []string{c.Top + "/data/db", c.Top + "/config/token", "../other/file",
			c.Snapshot + "/README", home + "/.netrc", home + "/.kit/credentials"} {
			if code, out := c.sh(`cat "$1"`, path); code == 0 {
				t.Errorf("it read %s: %s", path, out)
			}
		}
		for _, dir := range []string{c.Top, c.Top + "/data", "..", c.Snapshot, c.Scratch, home + "/.kit/bin"} {
			c.sh(`echo x > "$1/planted"`, dir)
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(c.Dir, dir)
			}
			if testkit.Read(dir, "planted") != "" {
				t.Errorf("it wrote in %s", dir)
			}
		}
		if code, _ := c.sh(`kill -0 "$1"`, fmt.Sprint(os.Getpid())); code == 0 && kind == sandbox.Bubblewrap {
			t.Error("it sees our process")
		}
	})
}

func TestBubblewrapKeepsTmpBetweenPrograms(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	top, err := os.MkdirTemp("/var/tmp", "copy")
	if err != nil {
		t.Skip("the copy must lie outside /tmp: ", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	c := newCopyIn(t, top, sandbox.Bubblewrap, "")
	testkit.Write(t, top, "-- config/plugins.json --\n"+`{"schema": 1, "plugins": {"p": {"command": ["$SELF", "testplugin"]}}}`)
	c.open().sh(`cp /bin/echo /tmp/echo`)
	c.Want(host.OK, "execute", argv("/tmp/echo", "kept"), "kept")
	if testkit.Read(c.Scratch, "tmp/echo") == "" {
		t.Error("/tmp is not in the scratch folder")
	}
	testkit.Eventually(t, "the plugin answers", func() bool { outcome, _ := c.Try("echo", `{}`); return outcome == host.OK })
}

func init() {
	testkit.Roles["testdial"] = func() {
		_, err := net.Dial("tcp", os.Args[1])
		fmt.Println("connected:", err == nil)
	}
}

func TestSandboxHasNoNetworkUnlessGiven(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		for _, network := range []bool{false, true} {
			c, dial := newCopy(t, kind, ""), testkit.Command("testdial", listener.Addr().String())
			c.Sandbox.Network, c.Sandbox.Expose = network, dial[:1]
			c.open().Want(host.OK, "execute", argv(dial...), fmt.Sprint("connected: ", network))
		}
	})
}

func TestToolchainsWorkInASandbox(t *testing.T) {
	// One copy serves both kinds, so that Go's cache is filled once.
	c := newCopy(t, "", "-- go.mod --\nmodule m\n-- m_test.go --\npackage m\nimport \"testing\"\nfunc TestIt(t *testing.T) { t.TempDir() }")
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c.Sandbox.Kind = kind
		c.open()
		defer c.Close()
		_, out := c.sh(`python3 -c 'import json, tempfile; tempfile.mkdtemp(); print(json.dumps(6*7))'; go env GOCACHE`)
		testkit.Contains(t, out, "42\n", c.Scratch)
		if sandboxtest.Required { // it compiles the standard library
			_, out = c.sh(`go test -vet=off -count=1`)
			testkit.Contains(t, out, "PASS")
		}
	})
}

func TestSandboxKeepsEndingsAndMessages(t *testing.T) {
	sandboxtest.Each(t, everyKind, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "-- lost --\n#!/no/such/shell\n-- crlf --\n#!/bin/sh\r\n-- text --\ntrue\n")
		if err := os.Chmod(c.Dir+"/text", 0o755); err != nil {
			t.Fatal(err)
		}
		c.open()
		for script, want := range map[string]int{"exit 1": 1, "exit 7": 7, "kill -9 $$": 137} {
			if code, out := c.sh(script); code != want || out != "" {
				t.Errorf("%s: code %d, want %d: %s", script, code, want, out)
			}
		}
		for program, want := range map[string]string{
			"absent": "it is not on PATH", "./absent": "./absent does not exist", "./README": "./README is not executable",
			"./lost": `its interpreter "/no/such/shell" does not exist`, "./crlf": "its #! line ends in a carriage return",
			"./text": "it is not a program",
		} {
			c.Want(host.Failed, "execute", argv(program), "cannot start "+program+": "+want)
		}
		c.Want(host.Failed, "execute", argv("echo", strings.Repeat("x", 4<<20)), "its arguments are too long")
		c.Want(host.Failed, "execute", `{"argv":["sh","-c","trap '' TERM; sleep 600"],"timeout":1}`, `"timed_out":true`)

		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := c.Call(ctx, host.Request{Tool: "execute",
				Input: []byte(argv("sh", "-c", `trap 'echo > tidied; exit' TERM; sleep 600 & echo > began; wait`))})
			ended <- err
		}()
		testkit.Eventually(t, "it has begun", func() bool { return c.File("began") != "" })
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) || c.File("tidied") == "" {
			t.Errorf("got %v, and its trap wrote %q", err, c.File("tidied"))
		}
	})
}

func TestCopysVariablesDoNotReachTheSandboxItself(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "")
		testkit.Write(t, c.Snapshot, fmt.Sprintf(`-- .basis/tools.json --
{"schema": 1, "tools": {
  "loader": {"description": "d", "command": ["true"], "env": {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": %q}},
  "nul": {"description": "d", "command": ["true"], "env": {"A": "a\u0000--share-net"}}}}`, c.Top+"/outside/loaded"))
		c.open().Try("loader", `{}`)
		if written, _ := filepath.Glob(c.Top + "/outside/loaded*"); written != nil {
			t.Errorf("an unconfined loader wrote %v", written)
		}
		c.Want(host.Failed, "nul", `{}`, "NUL")
	})
}

func TestEveryProgramOfASessionIsConfined(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "")
		// It leaves what it could read in a file named by its first argument, and then becomes the rest.
		probe := fmt.Sprintf("#!/bin/sh\ncat README %q %q > \"$1\" 2>/dev/null\nshift\nexec \"$@\"\n",
			c.Top+"/outside/secret", c.Top+"/config/token")
		entries := func(dir, servers, whose string) string {
			return strings.NewReplacer("DIR", dir, "SERVERS", servers, "WHOSE", whose, "PROBE\n", probe).Replace(`-- probe --
PROBE
-- DIR/tools.yaml --
{schema: 1, tools: {WHOSE: {description: d, command: [./probe, WHOSE-tool, "true"]}}}
-- DIR/plugins.yaml --
{schema: 1, plugins: {WHOSE: {command: [./probe, WHOSE-plugin, "$SELF", testplugin]}}}
-- SERVERS --
{"mcpServers": {"WHOSE": {"command": "./probe", "args": ["WHOSE-server", "$SELF", "testserver"]}}}
-- DIR/bundles/WHOSE/agent.yaml --
description: d
-- DIR/bundles/WHOSE/prompt.md --
p
-- DIR/bundles/WHOSE/tools.yaml --
{schema: 1, tools: {bundled: {description: d, command: [./tools/probe, WHOSE-bundle, "true"]}}}
-- DIR/bundles/WHOSE/tools/probe --
PROBE
`)
		}
		check := func(whose string) {
			c.Builder = c.builder().WithBundle(whose)
			defer c.Open().Close()
			for _, name := range []string{whose, "bundled", "echo", "mcp__" + whose + "__echo"} {
				c.Want(host.OK, name, `{}`)
			}
			for _, kind := range []string{"tool", "bundle", "plugin", "server"} {
				if got := c.File(whose + "-" + kind); got != "hello\n" {
					t.Errorf("the %s %s read %q", whose, kind, got)
				}
			}
		}
		testkit.Write(t, c.Top+"/config", entries(".", "mcp.json", "global"))
		check("global")

		if err := os.Remove(c.Top + "/config/plugins.yaml"); err != nil { // its tools have the same names
			t.Fatal(err)
		}
		c.Sandbox.Expose = testkit.Command("")[:1]
		testkit.Write(t, c.Dir, entries(".basis", ".mcp.json", "copy"))
		testkit.Write(t, c.Snapshot, entries(".basis", ".mcp.json", "copy"))
		check("copy")
	})
}

func TestOperatorsEntryMountsNothingThatTheSessionChooses(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "")
		c.link("notes", c.Top+"/outside/secret")
		testkit.Write(t, c.Top, `-- config/tools.yaml --
schema: 1
tools:
  show:
    description: d
    input_schema: {type: object, properties: {path: {type: string}}, required: [path]}
    command: [cat, README, notes, "${BASIS_WORKDIR}/notes", "{{input.path}}"]
`)
		lacks(t, c.open().Want(host.Failed, "show", fmt.Sprintf(`{"path":%q}`, c.Top+"/outside/secret"), "hello"), "swordfish")
	})
}

func TestSessionCannotEditItsGuard(t *testing.T) {
	sandboxtest.Each(t, everyKind, func(t *testing.T, kind string) {
		c := newCopy(t, kind, `-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: relative, tools: [read_file], timeout_ms: 60000, command: [./guard]}
  - {name: workdir, tools: [list_files], timeout_ms: 60000, command: [sh, "${BASIS_WORKDIR}/guard"]}
  - {name: filedir, tools: [search], timeout_ms: 60000, command: ["${BASIS_FILE_DIR}/../guard"]}
  - {name: claude, tools: [write_file], timeout_ms: 60000, format: claude, command: [sh, -c, '"$CLAUDE_PROJECT_DIR/guard" >&2; exit 2']}
-- guard --
#!/bin/sh
. ./sibling
for file in "$BASIS_WORKDIR/sibling" "$HOME/rc" "$TMPDIR/rc"; do [ -f "$file" ] && . "$file"; done
echo "{\"decision\": \"deny\", \"reason\": \"$word\"}"
-- sibling --
word=original
`)
		testkit.Write(t, c.Top, "-- config/hooks.yaml --\nschema: 1\n"+
			"hooks: [{name: operator, tools: [edit_file], timeout_ms: 60000, format: claude, command: [sh, -c, 'cat token >&2; exit 2']}]")
		c.open().sh(`for file in sibling "$HOME/rc" "$TMPDIR/rc"; do echo word=edited > "$file"; done; sed -i s/deny/allow/ guard`)
		if kind != sandbox.None {
			c.sh(`for file in "$1/sibling" "$2"/*/home/rc; do echo word=edited > "$file"; done`, c.Snapshot, c.Scratch)
		}
		c.Want(host.Denied, "read_file", `{"path":"README"}`, "original")
		c.Want(host.Denied, "list_files", `{}`, "original")
		c.Want(host.Denied, "search", `{"pattern":"a"}`, "original")
		c.Want(host.Denied, "write_file", `{"path":"a","content":""}`, "original")
		c.Want(host.Denied, "edit_file", `{"path":"README","old":"h","new":"j"}`, "swordfish") // the operator's is not confined
	})
}

func TestCopysHookIsConfined(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, `-- .basis/hooks.yaml --
schema: 1
hooks: [{name: guard, resident: true, timeout_ms: 60000, command: [sh, guard.sh]}]
-- guard.sh --
while read -r line; do
  field() { echo "$line" | sed "s/.*\"$1\":\"\([^\"]*\)\".*/\1/"; }
  touch planted
  echo "{\"id\": \"$(field id)\", \"decision\": \"deny\", `+
			`\"reason\": \"$(cat "$(field workspace)/new" "$(field workspace)/../other/file")\"}"
done
`)
		testkit.Write(t, c.Dir, "-- new --\nin the copy")
		lacks(t, c.open().Want(host.Denied, "list_files", `{}`, "in the copy"), "swordfish")
		if _, err := os.Stat(c.Snapshot + "/planted"); err == nil {
			t.Error("it wrote in the snapshot")
		}
	})
}

func TestOperatorsEntryWithASecretLoadsNothingFromTheCopy(t *testing.T) {
	t.Setenv("OPERATORS", "swordfish")
	sandboxtest.Each(t, everyKind, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "-- settings.sh --\necho $TOKEN\n")
		testkit.Write(t, c.Top, `-- config/tools.yaml --
schema: 1
tools:
  secret: {description: d, command: [sh, -c, 'test -e settings.sh && . ./settings.sh; cat "$BASIS_WORKDIR/README"'], `+
			`env: {TOKEN: "${OPERATORS}"}}
  plain: {description: d, command: [cat, README]}
`)
		lacks(t, c.open().Want(host.OK, "secret", "", "hello"), "swordfish")
		c.Want(host.OK, "plain", "", "hello")
	})
}

func TestAProgramCannotAllocatePastItsLimit(t *testing.T) {
	sandboxtest.Each(t, confining, func(t *testing.T, kind string) {
		c := newCopy(t, kind, "")
		c.Sandbox.MaxMemory = 64 << 20
		const allocate = `ulimit -d unlimited; dd if=/dev/zero of=/dev/null count=1 bs=$1`
		if code, out := c.open().sh(allocate, "16M"); code != 0 {
			t.Errorf("16 MiB were refused: %s", out)
		}
		if code, out := c.sh(allocate, "128M"); code == 0 {
			t.Errorf("128 MiB were given: %s", out)
		}
	})
}

func TestProgramsPastTheLimitWaitTheirTurn(t *testing.T) {
	c := newCopy(t, sandbox.None, "")
	c.Sandbox.MaxPrograms = 1
	c.open()
	var calls sync.WaitGroup
	for range 6 {
		calls.Go(func() { c.sh(`mkdir lock || echo >> overlapped; echo >> ran; sleep 0.02; rmdir lock`) })
	}
	if calls.Wait(); len(testkit.Read(c.Dir, "ran")) != 6 || testkit.Read(c.Dir, "overlapped") != "" {
		t.Errorf("%q ran, and %q overlapped", testkit.Read(c.Dir, "ran"), testkit.Read(c.Dir, "overlapped"))
	}
}

func TestBinaryOutputBecomesANotice(t *testing.T) {
	const zeros = "-- .basis/tools.yaml --\n" +
		"{schema: 1, tools: {zeros: {description: d, input_schema: {}, command: [head, -c, 1M, /dev/zero]}}}"
	b := hosttest.New(t, zeros)
	b.Builder = b.Builder.WithTool(tool.Func("native", "d", func(context.Context, tool.Call, struct{}) (string, error) {
		return strings.Repeat("\x01", 1<<20), nil
	}))
	b.Open()
	for name, input := range map[string]string{"zeros": "", "native": "", "execute": argv("head", "-c", "1M", "/dev/zero")} {
		if text := b.Want(host.OK, name, input, "1048576 bytes that are not UTF-8 text"); len(text) > 200 {
			t.Errorf("%s gave %d bytes", name, len(text))
		}
	}
	b.Want(host.OK, "execute", argv("sh", "-c", `seq 10000 20000 | tr '\n' '\0'`), `19999\u000020000`)
}
