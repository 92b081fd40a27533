package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/cli"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/sabotage"
)

// nthWorld is a home and a repository in one folder, on a disk that can be broken.
type nthWorld struct {
	top, repo, data string
	disk            sabotage.Disk
	fault           sabotage.Fault // in force
	swept           bool
	felt            int // faults that have changed an outcome
	random          *rand.Rand
	streams         [3]*os.File // the same for every command, since the command line holds on to its stdout
}

// inNthWorld runs a test in a process of its own, among an archive's files, which are under home/ and repo/.
func inNthWorld(t *testing.T, archive string, test func(*nthWorld)) {
	t.Parallel()
	sabotage.Run(t, func(disk sabotage.Disk) {
		top := testkit.Dir(t, archive)
		w := &nthWorld{top: top, repo: top + "/repo", data: top + "/home/data", disk: disk, random: random(t)}
		folders.System = top + "/home/etc"
		must(t, errors.Join(os.Setenv("HOME", top+"/home"), os.Setenv("BASIS_DATA_DIR", w.data), os.Chdir(w.repo)))
		for i := range w.streams {
			fd, err := unix.MemfdCreate("stream", unix.MFD_CLOEXEC)
			must(t, err)
			w.streams[i] = os.NewFile(uintptr(fd), "stream")
		}
		if test(w); w.swept && w.felt == 0 {
			t.Error("no fault was felt, so nothing has been shown")
		}
	})
}

// nthCase is an operation, and what must hold after it, whether it has failed or not.
type nthCase struct {
	name    string
	faults  []sabotage.Fault
	quick   int  // about how many of its calls to break, outside a soak
	absorbs bool // it tries again by itself, so no one fault shows
	before  func(t *testing.T)
	act     func(t *testing.T) (output string, err error)
	check   func(t *testing.T, output string, err error)
}

var (
	nthFail  = []sabotage.Fault{sabotage.Fail}
	nthEvery = []sabotage.Fault{sabotage.Fail, sabotage.Full, sabotage.Kill}
)

// sweep breaks an operation's first call, then a later one, and so on until it meets no fault.
// Each trial starts from the files as they are now.
func (w *nthWorld) sweep(t *testing.T, c nthCase) {
	saved := filepath.Join(t.TempDir(), "saved")
	must(t, os.CopyFS(saved, os.DirFS(w.top)))
	cwd, err := os.Getwd()
	must(t, err)
	trial := func(t *testing.T, fault sabotage.Fault, n int) (report sabotage.Report, outcome string) {
		var output string
		var err error
		if !t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Cleanup(func() { must(t, errors.Join(os.RemoveAll(w.top), os.CopyFS(w.top, os.DirFS(saved)), os.Chdir(cwd))) })
			if c.before != nil {
				c.before(t)
			}
			w.fault = fault
			w.disk.Break(t, sabotage.Plan{Dir: w.top, Fault: fault, N: n})
			output, err = c.act(t)
			w.fault, report = "", w.disk.Mend(t)
			c.check(t, output, err)
		}) {
			t.Logf("call %d was %s, and the operation gave: %v", n, strings.ReplaceAll(report.Hit, w.top, ""), err)
		}
		return report, fmt.Sprint(err)
	}
	for _, fault := range c.faults {
		t.Run(c.name+" "+string(fault), func(t *testing.T) {
			whole, usual := trial(t, fault, 0)
			quick := c.quick
			if fault == sabotage.Kill { // each takes a process
				quick = max(quick/3, 2)
			}
			stride, trials, felt := length(1+(whole.Calls-1)/quick, 1), 0, 0
			for n := 1 + w.random.IntN(stride); ; n += stride {
				report, outcome := trial(t, fault, n)
				if report.Hit == "" {
					break
				}
				if trials++; outcome != usual {
					felt++
				}
			}
			t.Logf("%s, %s: broke %d of %d calls, and %d changed the outcome", c.name, fault, trials, whole.Calls, felt)
			if w.swept, w.felt = true, w.felt+felt; trials == 0 || felt == 0 && stride == 1 && !c.absorbs {
				t.Error("no fault was felt, so nothing has been shown")
			}
		})
	}
}

// nthExit is a command's failure.
type nthExit struct {
	code   int
	stderr string
}

func (e nthExit) Error() string { return fmt.Sprintf("exit %d: %s", e.code, e.stderr) }

// basisd runs a command line: in this process, which is far quicker, unless it is to be killed.
func (w *nthWorld) basisd(t *testing.T, stdin string, args ...string) (stdout string, err error) {
	files := w.streams
	for _, f := range files {
		_, err := f.Seek(0, io.SeekStart)
		must(t, errors.Join(err, f.Truncate(0)))
	}
	_, err = files[0].WriteAt([]byte(stdin), 0)
	must(t, err)
	var code int
	if w.fault == sabotage.Kill {
		cmd := testkit.Machine{T: t, Env: os.Environ()}.Command(args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
		_ = cmd.Run()
		code = cmd.ProcessState.ExitCode()
	} else {
		in, out, errOut := os.Stdin, os.Stdout, os.Stderr
		os.Stdin, os.Stdout, os.Stderr = files[0], files[1], files[2]
		code = cli.Main(args)
		os.Stdin, os.Stdout, os.Stderr = in, out, errOut
	}
	text := func(f *os.File) string {
		data, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<30))
		must(t, err)
		return string(data)
	}
	if code != 0 {
		return text(files[1]), nthExit{code, text(files[2])}
	}
	return text(files[1]), nil
}

func (w *nthWorld) command(args ...string) func(*testing.T) (string, error) {
	return func(t *testing.T) (string, error) { return w.basisd(t, "", args...) }
}

// ok runs a command line that must succeed.
func (w *nthWorld) ok(t *testing.T, args ...string) string {
	t.Helper()
	output, err := w.basisd(t, "", args...)
	if err != nil {
		t.Fatalf("basisd %q: %v", args, err)
	}
	return output
}

// nthDecode reads the JSON that a command has printed.
func nthDecode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}
