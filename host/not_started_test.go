package host_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestTheRecordSaysWhenAToolDidNotStart(t *testing.T) {
	b := hosttest.New(t, longLived+`
-- .basis/tools.yaml --
schema: 1
tools:
  failing: {description: Fail., command: ["false"]}
  missing: {description: Name no program., command: [./no-such-program]}
  web: {description: Fetch., http: {url: "http://127.0.0.1:0/"}}
`)
	var revoked atomic.Bool
	b.Builder = b.Builder.WithGate(func(host.Entry) error {
		if revoked.Load() {
			return errors.New("no consent")
		}
		return nil
	})
	b.Open()
	fails := func(name, input string, notStarted bool) {
		t.Helper()
		b.Want(host.Failed, name, input)
		calls := b.Audit()
		if c := calls[len(calls)-1]; c.Tool != name || c.NotStarted != notStarted {
			t.Errorf("%s is recorded as %+v", name, c)
		}
	}
	fails("failing", "", false)
	fails("missing", "", true)
	fails("execute", `{"argv": ["no-such-program"]}`, true)
	fails("execute", `{"argv": ["ls -l"]}`, true)
	revoked.Store(true)
	for _, name := range []string{"failing", "web", "echo", "mcp__s__echo"} {
		fails(name, "", true)
	}
}
