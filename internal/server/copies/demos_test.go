package copies

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// Read before testkit clears the environment: with a new cache, Go would build net/http again.
var goCache, _ = exec.Command("go", "env", "GOCACHE").Output()

// For each demo: how to run its tests, and one more test, which finds the bug that its README admits to.
var demoTests = map[string]struct{ command, bug, failure string }{
	"notes-api": {"go test -vet=off .", `-- bug_test.go --
package main
import "testing"
func TestBug(t *testing.T) {
	s := NewStore()
	first, second := s.Add("a", ""), s.Add("b", "")
	s.Delete(first.ID)
	if s.Add("c", "").ID == second.ID { t.Error("an id was reused") }
}`, "an id was reused"},
	"split-bill": {"python3 -B -m unittest", `-- tests/test_bug.py --
import unittest
from splitbill.ledger import shares
class Bug(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(sum(shares(100, "abc").values()), 100)`, "99 != 100"},
}

func TestDemos(t *testing.T) {
	equal(t, len(Demos()), len(demoTests))
	for _, d := range Demos() {
		t.Run(d.Name, func(t *testing.T) {
			work, test := mustMake(t, spec(t, "demo:"+d.Name, "")).work, demoTests[d.Name]
			testkit.Contains(t, d.Description, "Its tests pass")
			testkit.Contains(t, testkit.Read(work, ".basis/hooks.yaml"), "decision: ask")
			argv := strings.Fields(test.command)
			if _, err := exec.LookPath(argv[0]); err != nil {
				t.Skip(err)
			}
			run := func() (string, error) {
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir, cmd.Env = work, append(os.Environ(), "CGO_ENABLED=0", "GOCACHE="+strings.TrimSpace(string(goCache)))
				out, err := cmd.CombinedOutput()
				return string(out), err
			}
			if out, err := run(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			testkit.Write(t, work, test.bug)
			out, _ := run()
			testkit.Contains(t, out, test.failure)
		})
	}
}
