package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestACopyIsNotToldOfTheOperatorsTrouble(t *testing.T) {
	c := newCopy(t, sandbox.None, "-- .basis/plugins.yaml --\nschema: 1\nplugins: {own: {command: [its-own-program]}}")
	testkit.Write(t, c.Top, `
-- config/plugins.yaml --
schema: 1
plugins: {theirs: {command: [sh, -c, 'echo swordfish >&2; exit 1']}}
-- config/mcp.json --
{"mcpServers": {"theirs": {"command": "./swordfish"}}}
`)
	w, err := c.builder().Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	_, plugin := w.Call(t.Context(), host.Request{Tool: "absent"})
	_, server := w.Call(t.Context(), host.Request{Tool: "mcp__theirs__absent"})
	status, err := w.Status()
	if err != nil {
		t.Fatal(err)
	}
	for _, told := range []string{fmt.Sprint(plugin), fmt.Sprint(server), fmt.Sprint(status.Sources)} {
		if testkit.Contains(t, told, "is not running: the server's log says why"); strings.Contains(told, "swordfish") ||
			strings.Contains(told, c.Top+"/config") {
			t.Errorf("it is told: %s", told)
		}
	}
	testkit.Contains(t, fmt.Sprint(status.Sources), "its-own-program")
}
