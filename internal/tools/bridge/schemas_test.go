package bridge_test

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestNoInvalidSchemaIsServed(t *testing.T) {
	const (
		foreign = `{"type":"object","required":["x1"],"patternProperties":{"^(?!y)":{}},"additionalProperties":false}`
		list    = `{"type":"array","items":{"pattern":"(?=a)"}}`
	)
	b := hosttest.Open(t, servers(good)+`-- catalog --
{"name":"slips","inputSchema":{"type":"object","properties":{"n":{"type":"int"},"r":{"$ref":"#/$defs/R"}},"required":null}}
{"name":"promise","outputSchema":{"type":"object","properties":{"n":{"type":"int"}}}}
{"name":"nulls","inputSchema":null,"outputSchema":null}
{"name":"optional","inputSchema":{"type":["object","null"]}}
{"name":"valid","inputSchema":`+foreign+`,"outputSchema":`+list+`}
{"name":"twice","inputSchema":{"type":"object","type":"object"}}
{"name":"word","inputSchema":"object"}
`)
	want := map[string]string{
		"slips":   `{"type":"object","properties":{"n":{"type":"integer"},"r":{}}}`,
		"promise": `{"type":"object"}`, "nulls": `{"type":"object"}`, "optional": `{"type":"object"}`, "valid": foreign + list,
	}
	for _, info := range b.Tools(t.Context()) {
		name, bridged := strings.CutPrefix(info.Name, "mcp__s__")
		if got := string(info.InputSchema) + string(info.OutputSchema); bridged && got != want[name] {
			t.Errorf("%s has %s, want %s", name, got, want[name])
		}
		delete(want, name)
	}
	if len(want) > 0 {
		t.Errorf("missing: %v", want)
	}
	testkit.Contains(t, b.Logged(), `the input schema of "slips" is mended: "properties/n/type" is "int"`,
		`the output schema of "promise" is left out`, `"twice" is left out`, `"word" is left out`)
	b.Want(host.OK, "mcp__s__slips", `{"n":1,"r":[]}`)
	b.Want(host.Invalid, "mcp__s__slips", `{"n":"1"}`, "expected integer")
	b.Want(host.OK, "mcp__s__valid", `{"x1":1}`)
	b.Want(host.Invalid, "mcp__s__valid", `{}`, "missing properties")
}
