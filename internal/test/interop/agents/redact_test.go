//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestClaudeUnderTheStarterIsSentNoToken(t *testing.T) {
	t.Parallel()
	const mask = "[redacted:github-token]"
	token := "ghp_" + strings.Repeat("a1B2", 9)
	u := newUser(t, claude, "-- app.conf --\nport=1\ntoken="+token+"\n-- .env --\nDB_PASSWORD=open-sesame\n-- out.log --\nas open-sesame\n")
	u.basisd("init")
	u.connect()
	conf := u.repo + "/app.conf"
	told := u.play(u.shell("cat app.conf out.log"), u.read(conf),
		call{"Write", object{"file_path": conf, "content": "port=2\ntoken=" + mask + "\n"}},
		monitor("touch watched"), u.shell("until [ -e watched ]; do sleep 0.1; done"),
		u.shell("sed -i s/port=1/port=2/ app.conf"),
		u.shell("cat app.conf; exit 1"))
	testkit.Contains(t, told[0], "token="+mask, "as [redacted:DB_PASSWORD]")
	testkit.Contains(t, told[1], "token="+mask)
	testkit.Contains(t, told[2], "Edit around that line")
	u.wantFiles(map[string]bool{"watched": true})
	testkit.Contains(t, u.screen, "/rewind")
	testkit.Contains(t, testkit.Read(conf), "port=2\ntoken="+token)

	editing := *claude
	editing.unattended, u.driver = slices.Concat(claude.unattended, []string{"Edit"}), &editing
	told = u.play(u.read(conf), call{"Edit", object{"file_path": conf, "old_string": "port=2", "new_string": "port=3"}},
		u.shell("echo carried on"))
	testkit.Contains(t, told[2], "carried on")
	testkit.Contains(t, testkit.Read(conf), "port=3\ntoken="+token)
	if sent := u.model.sent(); strings.Contains(sent, token) || strings.Contains(sent, "open-sesame") {
		t.Error("the model was sent a secret")
	}

	// The model now knows the token, but the log must not. A failed call has a record that no workspace writes.
	u.play(u.shell("echo " + token + "; exit 1"))
	log := u.basisd("log", "--json")
	testkit.Contains(t, log, "echo "+mask, "its turn was ended")
	if strings.Contains(log, token) || strings.Contains(log, "open-sesame") {
		t.Errorf("the log has a secret:\n%s", log)
	}
}
