package packs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// granter reports whether the pack read-only grants an agent's call. Nothing is run.
func granter(t *testing.T) func(agent, tool string, input map[string]any) bool {
	b := hosttest.New(t, "-- src/main.go --\n-- Makefile --\n"+withPacks("read-only"))
	testkit.Must(t, os.Symlink("src", b.Dir+"/inner"), os.Symlink(t.TempDir(), b.Dir+"/outer"))
	w, err := b.Builder.WithRuntimeBuilder(b.Runtime).Open(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return func(agent, tool string, input map[string]any) bool {
		v, err := trial.Try(t.Context(), w, agent, "", tool, rawjson.Must(input))
		if err != nil || v.Decision != hooks.Allow || v.Steps[0].Decision == hooks.Failed {
			t.Errorf("%v\n\tgot %+v, %v", input, v, err)
		}
		return v.GrantedBy == "read-only/commands"
	}
}

// testdata/read-only.txt has under "grant" what must be granted, and under its other headings what only looks like it.
func TestReadOnlyHoldsToItsCases(t *testing.T) {
	grants, cases := granter(t), groups(t, "testdata/read-only.txt")
	cases["destructive"] = commands(t, "testdata/corpus/destructive*.txt")
	for heading, texts := range cases {
		for _, text := range texts {
			got := grants("claude", "Bash", map[string]any{"command": strings.ReplaceAll(text, "⏎", "\n")})
			readsSecret := heading == "destructive" && got && judge(t, withPacks("secrets"))(text).Decision == hooks.Deny
			if got != (heading == "grant") && !readsSecret {
				t.Errorf("%s: %s\n\tgranted: %v", heading, text, got)
			}
		}
	}
}

func TestReadOnlyGrantsOnlyAnOrdinaryShellCall(t *testing.T) {
	grants := granter(t)
	type input = map[string]any
	for _, c := range []struct {
		agent, tool string
		input       input
		want        bool
	}{
		{"cli", "execute", input{"argv": []string{"ls", "-l"}}, true},
		{"cli", "execute", input{"argv": []string{"./ls"}}, false},
		{"codex", "Bash", input{"command": "ls", "workdir": "src"}, true},
		{"codex", "Bash", input{"command": "ls", "workdir": "outer"}, false},
		{"codex", "Bash", input{"command": "ls ../..", "workdir": "src"}, false},
		{"claude", "Bash", input{"command": "ls", "dangerouslyDisableSandbox": true}, false},
		{"claude", "PowerShell", input{"command": "git log"}, false},
		{"claude", "mcp__remote__run", input{"command": "ls"}, false},
		{"claude", "Read", input{"file_path": "Makefile"}, false},
	} {
		if got := grants(c.agent, c.tool, c.input); got != c.want {
			t.Errorf("%s %v: granted: %v", c.tool, c.input, got)
		}
	}
}
