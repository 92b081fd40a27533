package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const greeter = `
-- .basis/tools.yaml --
schema: 1
tools:
  greet: {description: Greets., input_schema: {type: object}, command: [echo, hello]}
`

// newWaryMachine is a machine that asks for consent, and has been given it for the archive.
func newWaryMachine(t *testing.T, archive string) machine {
	m := newMachine(t, archive)
	m.Env = slices.DeleteFunc(m.Env, func(v string) bool { return v == "BASIS_TRUST=1" })
	m.trust()
	return m
}

func (m machine) trust() {
	m.T.Helper()
	must(m.T, m.Command("trust", "--yes").Run())
}

// initialize makes the client one that the server notifies.
func (s server) initialize() {
	s.t.Helper()
	_, err := fmt.Fprintln(s.stdin, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	must(s.t, err)
	s.expect(`"listChanged":true`)
}

// answer calls a tool, and passes over any notification that comes first.
func (s server) answer(tool string) string {
	s.t.Helper()
	s.call(tool)
	for s.lines.Scan() {
		if strings.Contains(s.lines.Text(), `"id":`) {
			return s.lines.Text()
		}
	}
	s.t.Fatalf("the server ended without answering %s", tool)
	return ""
}

// awaitAnswer calls a tool until its answer has the text, and returns the answers before that one.
func (s server) awaitAnswer(tool, text string) (earlier []string) {
	s.t.Helper()
	testkit.Eventually(s.t, tool+" answers "+text, func() bool {
		earlier = append(earlier, s.answer(tool))
		return strings.Contains(earlier[len(earlier)-1], text)
	})
	return earlier[:len(earlier)-1]
}

func TestAServerAnnouncesAnEditedManifest(t *testing.T) {
	t.Parallel()
	m := newWaryMachine(t, greeter)
	s := m.serve()
	s.initialize()

	testkit.Write(t, m.Dir, greeter+"  wave: {description: Waves., input_schema: {type: object}, command: [echo, waved]}")
	s.expect("notifications/tools/list_changed")
	testkit.Contains(t, s.answer("wave"), "basisd trust")
	testkit.Contains(t, s.answer("greet"), "hello")
	m.trust()
	s.awaitAnswer("wave", "waved")
}

func TestTrustLetsAChangedHookIntoARunningServer(t *testing.T) {
	t.Parallel()
	const hooks = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: guard, command: [sh, guard.sh, first]}
`
	const guard = `
-- guard.sh --
echo "{\"decision\": \"deny\", \"reason\": \"$1 thoughts\"}"
`
	for name, edit := range map[string]string{
		"its entry":  strings.Replace(hooks, "first", "second", 1),
		"its script": strings.Replace(guard, "$1", "second", 1),
	} {
		t.Run(name, func(t *testing.T) {
			m := newWaryMachine(t, greeter+hooks+guard)
			s := m.serve()
			testkit.Contains(t, s.answer("greet"), "first thoughts")

			testkit.Write(t, m.Dir, edit)
			for _, answer := range s.awaitAnswer("greet", "basisd trust") {
				testkit.Contains(t, answer, "first thoughts") // the new hook does not run without consent
			}
			m.trust()
			s.awaitAnswer("greet", "second thoughts")
		})
	}
}

func TestTrustStartsABridgedServerInARunningServer(t *testing.T) {
	t.Parallel()
	m := newWaryMachine(t, greeter)
	s := m.serve()
	s.initialize()

	testkit.Write(t, m.Dir, "-- .mcp.json --\n"+`{"mcpServers": {"kit": {"command": "$SELF", "args": ["testserver"]}}}`)
	s.awaitAnswer("mcp__kit__echo", "basisd trust")
	m.trust()
	s.awaitAnswer("mcp__kit__echo", `"text":"echo {}"`)
}
