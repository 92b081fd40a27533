// Package sandboxtest lets a test ask for a real sandbox.
package sandboxtest

import (
	"os"
	"testing"

	"github.com/basisd/basisd/internal/process/sandbox"
)

// Required says that BASIS_TEST_SANDBOX is 1. It is read before a TestMain can clear the environment.
var Required = os.Getenv("BASIS_TEST_SANDBOX") == "1"

// Need skips the test if a kind of sandbox does not work here or, with BASIS_TEST_SANDBOX=1, fails it.
func Need(t testing.TB, kind string) {
	t.Helper()
	if err := sandbox.Probe(kind); err != nil && Required {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// Each runs a subtest in each kind of sandbox.
func Each(t *testing.T, kinds []string, test func(t *testing.T, kind string)) {
	t.Helper()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			Need(t, kind)
			test(t, kind)
		})
	}
}
