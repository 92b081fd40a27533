//go:build agents && linux

package agents

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// withGo gives a user Go, with the caller's caches, since there is no network.
func (u *user) withGo() *user {
	var settings map[string]string
	u.must(json.Unmarshal([]byte(os.Getenv("GO_SETTINGS")), &settings))
	u.must(os.Symlink(filepath.Join(settings["GOROOT"], "bin/go"), u.bin("go")))
	for name, value := range settings {
		u.env = append(u.env, name+"="+value)
	}
	u.env = append(u.env, "GOPROXY=off", "GOTOOLCHAIN=local")
	return u
}

func (u *user) script(text string) { u.run("sh", "-euc", text) }

// Three people follow docs/rollout.md, each with a home of their own.
func TestClaudeGetsATeamsPackage(t *testing.T) {
	t.Parallel()
	_, rule, _ := strings.Cut(testkit.Read("../../../../docs/rollout.md"), "# hooks.yaml\n")
	rule, _, _ = strings.Cut(rule, "```")
	author, adopter, teammate := newUser(t, claude, "").withGo(), newUser(t, claude, "").withGo(), newUser(t, claude, "").withGo()
	author.script("rm -r .git && basisd plugin new agent-kit")
	author.dir += "/agent-kit"
	testkit.Write(t, author.dir, "-- hooks.yaml --\n"+rule)
	author.script("git init -q && git add . && git commit -qm First && git tag v1.0.0")

	adopter.basisd("packages", "add", testkit.GitServer(t, author.repo).URL+"/agent-kit")
	adopter.connect().commit(".")

	teammate.script("git pull -q --ff-only '" + adopter.repo + "' HEAD && basisd packages sync && basisd trust --yes")
	pull := func() { teammate.script("git pull -q --ff-only '" + adopter.repo + "' HEAD") }
	expect := func(greeting, reason string) {
		t.Helper()
		told := teammate.play(teammate.served("greet", object{"name": "team"}), teammate.shell("touch published; npm publish"))
		testkit.Contains(t, told[0], greeting+", team!")
		testkit.Contains(t, told[1], "agent-kit/no-publish", reason)
		teammate.wantFiles(map[string]bool{"published": false})
	}
	expect("Hello", "CI publishes")

	author.script(`sed -i s/Hello/Welcome/ main.go && sed -i 's/CI publishes/Robots publish/' hooks.yaml
		git commit -qam Second && git tag v1.1.0`)
	adopter.basisd("packages", "update", "agent-kit", "--rev", "v1.1.0", "--yes")
	adopter.commit(".")
	pull()
	testkit.Contains(t, teammate.play(teammate.shell("touch unguarded"))[0], "basisd packages sync")
	teammate.wantFiles(map[string]bool{"unguarded": false})
	teammate.script("basisd packages sync && basisd trust --yes")
	expect("Welcome", "Robots publish")

	adopter.script("git revert --no-edit HEAD")
	pull()
	expect("Hello", "CI publishes")
}
