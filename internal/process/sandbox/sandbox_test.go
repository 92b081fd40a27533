package sandbox_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func shell(t *testing.T, kind, script string, hide ...string) child.Command {
	work := testkit.Dir(t, "")
	return child.Command{
		Name: "sh", Path: "/bin/sh", Args: []string{"sh", "-c", script}, Dir: work, Env: []string{"PATH=/usr/bin:/bin"},
		Sandbox: sandbox.New(kind, false, nil, hide).For(work, testkit.Dir(t, "")),
	}
}

func run(t *testing.T, c child.Command) (child.Output, error) {
	return child.Run(t.Context(), child.Job{Command: c, Timeout: time.Minute, Limit: 1 << 20})
}

func TestProbeKnowsTheKinds(t *testing.T) {
	if err := sandbox.Probe(sandbox.None); err != nil {
		t.Error(err)
	}
	testkit.Contains(t, fmt.Sprint(sandbox.Probe("docker")), "choose bubblewrap, landlock or none")
}

func TestHiddenFolderInsideTheSystem(t *testing.T) {
	sandboxtest.Each(t, []string{sandbox.Bubblewrap, sandbox.Landlock}, func(t *testing.T, kind string) {
		const script = `test -n "$(ls /usr/share)"`
		for want, hide := range map[bool][]string{true: nil, false: {"/usr/share"}} {
			if out, err := run(t, shell(t, kind, script, hide...)); err != nil || out.OK() != want {
				t.Errorf("hiding %v: %v, %s: %s", hide, err, out.Ending, out.Stderr)
			}
		}
	})
}

func TestFailedSandboxIsNoExitCode(t *testing.T) {
	sandboxtest.Each(t, []string{sandbox.Bubblewrap, sandbox.Landlock}, func(t *testing.T, kind string) {
		c := shell(t, kind, "true")
		if c.Dir += "/locked"; os.Mkdir(c.Dir, 0) != nil { // to root too, once it has no capabilities
			t.Fatal("cannot make the folder")
		}
		_, err := run(t, c)
		testkit.Contains(t, fmt.Sprint(err), "cannot start sh: ", "ermission denied")
	})
}

func TestBubblewrapEndsWhatLeftItsGroup(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	c := shell(t, sandbox.Bubblewrap, `mkfifo ready; setsid sh -c 'exec 3> held; flock 3; echo > ready; exec sleep 600' & cat ready`)
	if out, err := run(t, c); err != nil || !out.OK() {
		t.Fatal(err, out.Stderr)
	}
	c.Args = []string{"sh", "-c", "flock held true"}
	if out, err := run(t, c); err != nil || !out.OK() {
		t.Errorf("its lock is still held: %v, %s", err, out.Ending)
	}
}

func TestViewFollowsLinksOnlyWithinItself(t *testing.T) {
	dir := testkit.Dir(t, "-- a/file --\ntext\n-- ../beside --\nx")
	for name, target := range map[string]string{"near": "a/file", "full": dir + "/a", "out": "../beside",
		"absent": "../none", "up": "..", "back": "../beside/../my repo/a"} {
		if err := os.Symlink(target, dir+"/"+name); err != nil {
			t.Fatal(err)
		}
	}
	for _, view := range []child.Files{sandbox.Only(dir), sandbox.New(sandbox.None, false, nil, nil).For(dir, testkit.Dir(t, ""))} {
		for _, name := range []string{"near", "full/file", "full/../near"} {
			f, err := view.Open(dir + "/" + name)
			if text, _ := io.ReadAll(f); string(text) != "text\n" {
				t.Errorf("%s: read %q, %v", name, text, err)
			}
			_ = f.Close()
		}
		for _, name := range []string{"out", "absent", "up", "back"} {
			if _, err := view.Stat(dir + "/" + name); !errors.Is(err, sandbox.ErrOutside) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}
