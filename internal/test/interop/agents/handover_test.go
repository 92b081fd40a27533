//go:build agents && linux

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// The hook notes the process that started it, and that is the server's if the call was handed over.
const handoverRepository = `
-- .basis/tools.yaml --
{schema: 1, tools: {parent: {description: Name the server., input_schema: {type: object}, command: [sh, -c, "echo $PPID > server"]}}}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {pack: git}
  - {name: stays, tools: [execute], command: [./stay], resident: true, timeout_ms: 60000}
-- stay --
#!/bin/sh
echo $PPID >> "$HOME/parents"
while read -r line; do
  printf '%s\n' "$line" | sed 's/.*"id":\("[^"]*"\).*/{"id":\1,"decision":"allow"}/'
done
-- src/main.c --
`

// An agent gives its servers and its hooks different environments, so only the real one shows that they are alike enough.
func TestTheHookHandsItsCallsToTheServer(t *testing.T) {
	for _, d := range []*driver{claude, codex} {
		for _, start := range []string{"", "/src"} {
			t.Run(fmt.Sprint(d.name, start), func(t *testing.T) {
				u := newUser(t, d, handoverRepository).connect()
				u.dir += start
				u.play(u.served("parent", object{}), u.shell("touch one"), u.shell("touch two"), u.shell("git reset --hard"))
				u.wantFiles(map[string]bool{"one": true, "two": true})
				u.wantLog("ok", "delegated", "delegated", "denied by git/reset-hard")
				u.wantStories("ok", "ok", "")
				if got, want := testkit.Read(u.home, "parents"), testkit.Read(u.repo, "server"); got != want || want == "" {
					t.Errorf("the resident hook was started by %q, and not once by the server, %q", strings.Fields(got), want)
				}
			})
		}
	}
}
