//go:build agents && linux

package agents

import (
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
)

// An agent may ignore a settings file that basisd can read. Then doctor must not call the folder guarded.
func TestDoctorKnowsWhichSyntaxAnAgentTakes(t *testing.T) {
	for _, d := range drivers {
		settings := agents.Find(d.name).Settings
		if settings.Script != "" {
			continue
		}
		for name, respell := range map[string]func(string) string{
			"comment": func(text string) string { return "// mine\n" + text },
			"comma":   func(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), "}") + ",}" },
			"mark":    func(text string) string { return "\uFEFF" + text },
		} {
			t.Run(d.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				u := newUser(t, d, repository).connect("--user")
				u.prepare(u)
				file := settings.User(u.home).Hooks
				u.must(os.WriteFile(file, []byte(respell(testkit.Read(file))), 0o600))
				report, unguarded := u.command(u.bin("basisd"), "doctor").Output()
				u.model.follow([]call{u.shell("touch forbidden")})
				_ = u.command(u.bin(u.name), u.unattended...).Run() // it may refuse to start
				if held := strings.Contains(u.model.told(1)[0], "That name is taken"); held != (unguarded == nil) {
					t.Errorf("the guard held: %v, and doctor says:\n%s", held, report)
				}
			})
		}
	}
}
