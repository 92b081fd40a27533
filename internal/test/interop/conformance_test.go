//go:build interop

package interop

import (
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestConformance(t *testing.T) {
	u := newUser(t)
	dir := u.repository(t, `
-- .basis/plugins.yaml --
schema: 1
plugins:
  fixtures: {command: [fixtures]}
-- .basis/templates/test_simple_prompt.md --
Say hello.
-- .basis/templates/test_prompt_with_arguments.md --
---
description: Takes two arguments.
arguments: [arg1, arg2]
---
Compare $arg1 with $arg2.
`)
	url := u.serve(t, nil, "-C", dir) + "/mcp"
	suite := u.npm(t, "conformance", "server", "--url", url, "--suite", "all", "--expected-failures", ours(t, "testdata/baseline.yaml"))
	report, err := suite.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	testkit.Contains(t, string(report), "Baseline check passed")
}
