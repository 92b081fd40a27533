package connect

import (
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestSwitchedOffHooksAreNamed(t *testing.T) {
	const off, on = `{"disableAllHooks": true}`, `{"disableAllHooks": false}`
	const claude, local, gemini = ".claude/settings.json", ".claude/settings.local.json", ".gemini/settings.json"
	for name, c := range map[string]struct {
		agent, file, text, home, want string
		user                          bool
	}{
		"the project's": {agent: "claude", file: claude, text: off, want: "ROOT/" + claude + ": disableAllHooks is true"},
		"the local one": {agent: "claude", file: local, text: off, want: "ROOT/" + local + ": disableAllHooks is true"},
		"the user's":    {agent: "claude", file: claude, home: off, want: "HOME/" + claude + ": disableAllHooks is true"},
		"overruled":     {agent: "claude", file: claude, text: on, home: off},
		"overruled only here": {agent: "claude", file: claude, text: on, home: off, user: true,
			want: "HOME/" + claude + ": disableAllHooks is true"},
		"Codex": {agent: "codex", file: ".codex/config.toml", text: "[features]\nhooks = false",
			want: "ROOT/.codex/config.toml: features.hooks is false"},
		"Gemini": {agent: "gemini", file: gemini, text: `{"hooksConfig": {"enabled": false}}`,
			want: "ROOT/" + gemini + ": hooksConfig.enabled is false"},
		"ours by name": {agent: "gemini", file: gemini, home: `{"hooksConfig": {"disabled": ["basisd"]}}`,
			want: "HOME/" + gemini + ": hooksConfig.disabled lists basisd"},
		"another by name": {agent: "gemini", file: gemini, text: `{"hooksConfig": {"enabled": {}, "disabled": ["lint", {}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			root, _ := project(t, c.file, c.text)
			testkit.Write(t, os.Getenv("HOME"), "-- "+c.file+" --\n"+c.home)
			plan, err := prepare(request{Agent: c.agent, Root: root, User: c.user})
			must(t, err)
			want := strings.NewReplacer("ROOT", root, "HOME", os.Getenv("HOME")).Replace(c.want)
			if got := strings.Join(plan.Off, "\n"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
