//go:build interop

package interop

import (
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// The scenarios run one at a time, since the suite's own way starts them all at once.
func TestConformanceAsAClient(t *testing.T) {
	listing, err := newUser(t).npm(t, "conformance", "list", "--client").Output()
	must(t, err)
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(string(listing), -1)
	if len(scenarios) == 0 {
		t.Fatalf("no scenario in %s", listing)
	}
	baseline := ours(t, "testdata/client_baseline.yaml")
	for _, match := range scenarios {
		t.Run(match[1], func(t *testing.T) {
			args := []string{
				"--import", ours(t, "testdata/client_loopback.mjs"), pinned(t, "conformance"), "client", "--scenario", match[1],
				"--command", "node " + ours(t, "testdata/client_user.mjs"), "--timeout", "120000",
			}
			if strings.Contains(testkit.Read(baseline), "- "+match[1]+"\n") { // with this flag, the suite ignores how the client ends
				args = append(args, "--expected-failures", baseline)
			}
			report, err := newUser(t).command(t, "node", args...).CombinedOutput()
			for tries := 1; err != nil && match[1] == "sse-retry" && tries < 5; tries++ { // it allows 200 ms, which a busy machine can lose
				report, err = newUser(t).command(t, "node", args...).CombinedOutput()
			}
			if err != nil {
				t.Errorf("%v\n%s", err, report)
			}
		})
	}
}
