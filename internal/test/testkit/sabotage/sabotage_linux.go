package sabotage

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
)

// Fault is what goes wrong.
type Fault string

// The faults.
const (
	Fail Fault = "EIO"     // that one call fails
	Full Fault = "ENOSPC"  // counts the calls that need space: that one gets half, and later ones only what has been freed
	Kill Fault = "SIGKILL" // counts the calls that change something: the process dies before that one
)

// Plan is a fault at the Nth call that touches Dir, counting from 1.
type Plan struct {
	Dir   string
	Fault Fault
	N     int
}

// Report is what came of a plan.
type Report struct {
	Calls int    // that counted
	Hit   string // the Nth, such as "openat /tmp/a"; empty if there were fewer
	Err   string // the supervisor's own trouble
}

// Disk is a test's line to its supervisor.
type Disk struct {
	orders  *json.Encoder
	reports *json.Decoder
}

const (
	variable = "BASIS_TEST_SABOTAGED"
	line     = 3 // the child's descriptor of the socket to its parent
)

var supervised = os.Getenv(variable) != "" // read before a TestMain can clear the environment

// Break puts a plan in force.
func (d Disk) Break(t testing.TB, p Plan) { d.order(t, p) }

// Mend ends the plan.
func (d Disk) Mend(t testing.TB) Report { return d.order(t, Plan{}) }

func (d Disk) order(t testing.TB, p Plan) (r Report) {
	t.Helper()
	if err := errors.Join(d.orders.Encode(p), d.reports.Decode(&r)); err != nil || r.Err != "" {
		t.Fatalf("the supervisor failed: %v %s", err, r.Err)
	}
	return r
}

// Run is the whole body of a top-level test. It runs test in a process of its own, whose globals that may change.
// Where the kernel will not have it, it skips or, with BASIS_TEST_SANDBOX=1, fails.
func Run(t *testing.T, test func(Disk)) {
	t.Helper()
	if supervised {
		syscall.CloseOnExec(line)
		if err := submit(); err != nil {
			t.Fatal(err)
		}
		parent := os.NewFile(line, "supervisor")
		test(Disk{json.NewEncoder(parent), json.NewDecoder(parent)})
		return
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "child"), os.NewFile(uintptr(pair[1]), "parent")
	defer ours.Close()
	var output bytes.Buffer
	cmd := testkit.Machine{T: t, Env: append(os.Environ(), variable+"=1")}.Command()
	cmd.Args = append(cmd.Args[:1], again(t)...) // in place of a role
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &output, &output, []*os.File{theirs}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		t.Fatal(err)
	}
	listener, refused := receive(pair[0])
	if refused == nil {
		s := &supervisor{listener: listener}
		go s.answerAll()
		s.obey(ours)
	}
	err = cmd.Wait()
	switch {
	case refused != nil && !sandboxtest.Required:
		t.Skipf("no seccomp filter:\n%s", gist(output.String()))
	case refused != nil || err != nil:
		t.Fatalf("%v:\n%s", errors.Join(refused, err), gist(output.String()))
	}
	t.Logf("\n%s", gist(output.String()))
}

// again returns the arguments that run just this test, with the same choice of subtests and the package's own flags.
func again(t *testing.T) []string {
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	subtests, _, _ = strings.Cut(subtests, "|") // what follows that names other tests
	args := []string{"-test.v", "-test.run=^" + t.Name() + "$/" + subtests}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			args = append(args, fmt.Sprintf("-%s=%s", f.Name, f.Value))
		}
	})
	return args
}

// gist leaves out the lines that say only that a subtest began or passed.
func gist(output string) string {
	var kept strings.Builder
	for text := range strings.Lines(output) {
		if !strings.HasPrefix(text, "=== ") && !strings.Contains(text, "--- PASS") && text != "PASS\n" {
			kept.WriteString(text)
		}
	}
	return kept.String()
}
