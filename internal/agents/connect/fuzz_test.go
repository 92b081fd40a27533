package connect

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
)

func FuzzTableGoesAsItCame(f *testing.F) {
	for _, seed := range []string{"", "model = \"m\" # mine\r\n", "[mcp_servers.other]\ncommand = \"x\"\n\n# last\n",
		"a = \"\"\"\n[b]\n\"\"\"", "mcp_servers = {}\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const path = "config.toml"
		if _, err := decode(path, []byte(text)); err != nil || strings.Contains(text, serverName) {
			return
		}
		added, err := addTable(path, text, agents.Find("codex").Settings.Server.Entry)
		if err != nil {
			return
		}
		if left, err := removeTable(path, added); err != nil || strings.TrimRight(left, "\r\n") != strings.TrimRight(text, "\r\n") {
			t.Errorf("left as %q, %v", left, err)
		}
	})
}
