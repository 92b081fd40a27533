package bridge

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/tool"
)

func FuzzNamesAreLegalAndApart(f *testing.F) {
	f.Add("github", "github_", "list issues")
	f.Add("a", "a__b", strings.Repeat("é", 70))
	f.Add(strings.Repeat("s", 40), "_", "")
	f.Fuzz(func(t *testing.T, server, other, name string) {
		ours := nameOf(prefixOf(server), name)
		if err := tool.CheckName("x" + ours[1:]); err != nil || !strings.HasPrefix(ours, prefixOf(server)) {
			t.Errorf("%q: %v", ours, err)
		}
		if prefixOf(other) != prefixOf(server) && strings.HasPrefix(ours, prefixOf(other)) {
			t.Errorf("a hook for %s* would cover %s", prefixOf(other), ours)
		}
	})
}
