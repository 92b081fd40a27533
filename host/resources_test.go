package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

const libraries = `
-- .mcp.json --
{"mcpServers": {
  "wiki": {"command": "$SELF", "args": ["testserver"], "env": {"LIBRARY": "wiki"}},
  "shelf": {"command": "$SELF", "args": ["testserver"], "env": {"LIBRARY": "shelf"}}
}}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: private, tools: [mcp__wiki__resources.read], when: 'input.uri == "wiki://payroll"', reason: Not that.}
  - {name: mask, redact: true, patterns: ['tok_\w+']}
-- .basis/bundles/shelver/agent.yaml --
{name: shelver, description: Shelves., runtime: {tools: ["mcp__shelf__*"]}}
-- .basis/bundles/shelver/prompt.md --
Shelve.
`

// runCalls makes a run whose model makes each call in turn. It returns the model's first request, and the calls' results.
func runCalls(ctx context.Context, t *testing.T, bundle string, calls ...string) (_ *hosttest.Bed, first model.Request, results []string) {
	t.Helper()
	var turns []any
	for _, call := range calls {
		turns = append(turns, hosttest.Calls(call))
	}
	b, m := hosttest.New(t, libraries), hosttest.Replying(append(turns, "done")...)
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithProvider(m).WithModel(model.ID("m"))).WithBundle(bundle).WithStrictStart()
	s, err := b.Open().Prepare(host.RunOptions{})
	testkit.Must(t, err)
	_, err = s.Send(ctx, "go", nil)
	testkit.Must(t, err)
	for _, r := range m.Requests()[1:] {
		results = append(results, r.Messages[len(r.Messages)-1].Text)
	}
	return b, m.Requests()[0], results
}

func offeredIn(r model.Request) (names string) {
	for _, spec := range r.Tools {
		names += spec.Name + " "
	}
	return names
}

func TestARunReadsAServersResources(t *testing.T) {
	b, first, results := runCalls(t.Context(), t, "", `mcp__wiki__resources-list {}`,
		`mcp__wiki__resources-read {"uri": "shared://docs/a"}`, `mcp__wiki__resources-read {"uri": "wiki://payroll"}`)
	testkit.Contains(t, first.System, "Ask wiki first.", "Ask shelf first.")
	testkit.Contains(t, offeredIn(first), "mcp__wiki__resources-read ", "mcp__wiki__resources-list ", "mcp__shelf__resources-read ")
	if names := offeredIn(first); strings.Contains(names, ".") || strings.Contains(names, "prompts") {
		t.Errorf("the model is offered %s", names)
	}
	testkit.Contains(t, results[0], `"uri":"wiki://own"`, `"uriTemplate":"wiki-ids://{id}"`)
	testkit.Contains(t, results[1], "wiki has [redacted")
	testkit.Contains(t, results[2], `denied by hook "private": Not that.`)

	var logged []string
	for _, call := range b.Audit() {
		logged = append(logged, fmt.Sprint(call.Tool, " ", call.Outcome))
	}
	const want = "mcp__wiki__resources.list ok, mcp__wiki__resources.read ok, mcp__wiki__resources.read denied"
	if got := strings.Join(logged, ", "); got != want {
		t.Errorf("the log has %s, want %s", got, want)
	}
}

func TestABundleHasOnlyItsServersResourcesAndInstructions(t *testing.T) {
	const input = ` {"uri": "shared://docs/a"}`
	_, first, results := runCalls(t.Context(), t, "shelver", "mcp__shelf__resources-read"+input, "mcp__wiki__resources-read"+input,
		"mcp__wiki__resources.read"+input, `mcp__shelf__resources-read {"uri": "basisd://wiki/wiki://own"}`)
	testkit.Contains(t, first.System, "Ask shelf first.")
	if sent := first.System + offeredIn(first); strings.Contains(sent, "wiki") {
		t.Errorf("the model is told of the other server:\n%s", sent)
	}
	for i, want := range []string{"shelf has", "unknown tool", "unknown tool", "shelf has"} {
		testkit.Contains(t, results[i], want)
	}
}

func TestAServersQuestionInARunGoesToItsElicitor(t *testing.T) {
	const ask = `mcp__wiki__ask {"message": "Which page?", "requestedSchema": {"type": "object"}}`
	ctx := host.WithElicitor(t.Context(), func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
		testkit.Contains(t, string(params), `The MCP server \"wiki\" asks: Which page?`)
		return json.RawMessage(`{"action":"decline"}`), nil
	})
	_, _, results := runCalls(ctx, t, "", ask)
	testkit.Contains(t, results[0], `{"action":"decline"}`)
	_, _, results = runCalls(t.Context(), t, "", ask)
	testkit.Contains(t, results[0], "cannot show a form")
}
