//go:build interop

package interop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestPinningServerEverything(t *testing.T) {
	u := newUser(t)
	entry := fmt.Sprintf(`{"mcpServers": {"all": {"command": %q}}}`, pinned(t, "mcp-server-everything"))
	dir := u.repository(t, "-- .basis/mcp.json --\n"+entry)
	basisd := func(args ...string) string { return string(u.basisd(t, append(args, "-C", dir)...)) }
	testkit.Contains(t, basisd("servers", "pin", "all", "--yes"), "new instructions", `new tool "echo"`)
	testkit.Contains(t, basisd("servers", "pin", "all"), "is as it was pinned")
	state := basisd("servers", "--json")
	if testkit.Contains(t, state, `"resources":true,"prompts":true,"pinned":true`); strings.Contains(state, "warnings") {
		t.Errorf("a real server's schemas need no mending: %s", state)
	}

	s := spawn(t, u.command(t, filepath.Join(installed, "basisd"), "mcp", "-C", dir))
	has := func(name string) bool { return s.tools(t)["mcp__all__"+name] != nil }
	testkit.Eventually(t, "the server has started", func() bool { return has("echo") })
	before := s.tools(t)

	// A pin from an earlier version of the server arrives, as with a checkout.
	path := filepath.Join(dir, ".basis", "pins.json")
	must(t, os.WriteFile(path, []byte(strings.Replace(testkit.Read(path), "Echoes back", "Repeats", 1)), 0o600))
	testkit.Eventually(t, "the changed tool is withheld", func() bool { return !has("echo") && has("get-sum") })
	answer, err := s.call("mcp__all__echo", `{"message": "hi"}`)
	testkit.Contains(t, fmt.Sprint(answer, err), "`basisd servers pin all`")

	testkit.Contains(t, basisd("servers", "pin", "all", "--yes"), `+  "description": "Echoes back`, "has 1 difference")
	testkit.Eventually(t, "every tool is back", func() bool {
		return maps.EqualFunc(before, s.tools(t), func(a, b object) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
	})
}
