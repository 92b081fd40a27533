package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const withSleeper = `
-- .basis/tools.yaml --
schema: 1
tools:
  sleep: {description: Never ends., input_schema: {type: object}, command: [sh, -c, "echo $$ > pid; exec sleep 600"]}
`

func awaitLine(t *testing.T, path ...string) string {
	t.Helper()
	testkit.Eventually(t, "the tool has written "+path[len(path)-1], func() bool { return strings.HasSuffix(testkit.Read(path...), "\n") })
	return testkit.Read(path...)
}

// cancel withdraws the latest request. Modern HTTP has no session to send a notification in.
func (c *client) cancel(id int) {
	if c.http && c.modern {
		c.hangUp()
		return
	}
	c.send(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

func TestCancellationReachesTheTool(t *testing.T) {
	onEveryWire(t, func(t *testing.T, wire wire) {
		s := newSite(t)
		w := s.started(withPlugin + withSleeper)
		c := wire.connect(t, w)

		c.call(1, "wait", "{}")
		awaitLine(t, w.Root(), "waiting")
		c.cancel(1)
		awaitLine(t, w.Root(), "cancelled")

		c.call(2, "sleep", "{}")
		pid := awaitLine(t, w.Root(), "pid")
		c.cancel(2)
		testkit.Gone(t, pid)

		testkit.Eventually(t, "the calls are logged", func() bool { return !strings.Contains(s.lastLogged(), `"running"`) })
		expectJSON(t, s.lastLogged(), `{"tool":"sleep","outcome":"interrupted"}`)
		if !c.http {
			c.expectEnd() // a withdrawn request gets no answer
		}
	})
}

func TestConcurrentCallsEachGetTheirOwnAnswer(t *testing.T) {
	const meeting, calls = 8, 60 // "meet" returns only once eight calls are in it together
	onEveryWire(t, func(t *testing.T, wire wire) {
		c := wire.connect(t, newSite(t).started(withPlugin))
		want := map[int]string{}
		for id := 1; id <= calls; id++ {
			tool, input, text := "echo", fmt.Sprintf(`{"n":%d}`, id), fmt.Sprintf(`{"n":%d}`, id)
			if id <= meeting {
				tool, input, text = "meet", "{}", "met"
			}
			c.call(id, tool, input)
			want[id] = fmt.Sprintf(`{"result":{"content":[{"text":%q}]}}`, text)
		}
		for range calls {
			var answer struct{ ID int }
			message := c.next()
			if must(t, json.Unmarshal([]byte(message), &answer)); want[answer.ID] == "" {
				t.Fatalf("nobody is waiting for %s", message)
			}
			expectJSON(t, message, want[answer.ID])
			delete(want, answer.ID)
		}
	})
}
