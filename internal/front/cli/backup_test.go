package cli_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func (h hosted) kill() {
	_ = h.Process.Kill() // it may have ended
	_ = h.Wait()
}

// converse sends a message, and waits for the end of the run that gives this answer.
func (h hosted) converse(session, answer string) {
	h.t.Helper()
	testkit.Contains(h.t, h.ask("POST", session+"/messages", `{"text": "go"}`), "202 ")
	testkit.Eventually(h.t, "the run ends", func() bool {
		return strings.Contains(h.ask("GET", session+"/transcript", ""), answer) &&
			strings.Contains(h.ask("GET", session, ""), `"status":"ok"`)
	})
}

// state is what a restore must bring back.
func (h hosted) state(session string) (text string) {
	h.t.Helper()
	for _, path := range []string{"/v1/tenants/dev/sessions", "/v1/tenants/dev/calls", session + "/events", session + "/diff"} {
		answer := h.ask("GET", path, "")
		if text += answer; !strings.HasPrefix(answer, "200 ") {
			h.t.Fatalf("GET %s: %s", path, answer)
		}
	}
	return strings.ReplaceAll(text, h.url, "")
}

func (h hosted) write(session, file string) {
	h.t.Helper()
	testkit.Contains(h.t, h.ask("POST", session+"/tools/write_file", `{"path": "`+file+`", "content": "x"}`), `"outcome":"ok"`)
}

func TestARestoreAfterAKillGivesExactlyTheBackup(t *testing.T) {
	t.Parallel()
	m, _ := withModel(t, "anthropic", "", modeltest.Reply{Text: "First."}, modeltest.Reply{Text: "Lost."}, modeltest.Reply{Text: "Third."})
	live, killed := filepath.Join(t.TempDir(), "live"), filepath.Join(t.TempDir(), "killed")
	h := m.host("dev")
	session := h.session("dev")
	h.write(session, "before")
	h.converse(session, "First.")
	want := map[string]string{live: h.state(session)}
	m.run(0, "", "backup", live)

	h.session("dev")
	h.write(session, "after")
	h.converse(session, "Lost.")
	_, refusal := m.run(1, "", "restore", live)
	testkit.Contains(t, refusal, "stop the server")
	want[killed] = h.state(session)
	h.kill()
	m.run(0, "", "backup", killed) // all of whose rows are still in the -wal

	for _, file := range []string{killed, live} {
		h.kill()
		m.run(0, "", "restore", file)
		if h = m.host("dev"); h.state(session) != want[file] {
			t.Errorf("%s gave:\n%s\nwant:\n%s", file, h.state(session), want[file])
		}
	}
	testkit.Contains(t, h.ask("GET", "/readyz", ""), "200 ")
	testkit.Contains(t, h.ask("POST", session+"/tools/execute", `{"argv": ["ls"]}`), `"outcome":"ok"`, "before")
	h.converse(session, "Third.")
}

func TestWithPostgreSQLBackupAndRestoreSayWhatToDo(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "", "BASIS_DATABASE_URL=postgres://never-contacted.invalid/basisd")
	for command, advice := range map[string]string{"backup": "pg_dump", "restore": "pg_restore"} {
		_, refusal := m.run(1, "", command, "file")
		testkit.Contains(t, refusal, advice)
	}
}

func TestAServerIsNotReadyWhileAnotherHoldsTheWriteLock(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	h := newMachine(t, "", "BASIS_DATA_DIR="+data).host("dev")
	other, err := sql.Open("sqlite", filepath.Join(data, "basisd.db")+"?_txlock=immediate&_pragma=busy_timeout(30000)")
	must(t, err)
	defer other.Close()
	lock, err := other.Begin()
	must(t, err)
	testkit.Eventually(t, "it is not ready", func() bool { return strings.HasPrefix(h.ask("GET", "/readyz", ""), "503 ") })
	testkit.Contains(t, h.ask("POST", "/v1/tenants/dev/sessions", "{}"), "503 ")
	if log := testkit.Read(h.Stderr.(*os.File).Name()); strings.Count(log, "[ERROR]") != 1 {
		t.Errorf("the reason is not logged once:\n%s", log)
	}
	must(t, lock.Rollback())
	testkit.Eventually(t, "it is ready", func() bool { return strings.HasPrefix(h.ask("GET", "/readyz", ""), "200 ") })
}

func TestABackupIsNotWrittenToADash(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "")
	_, refusal := m.run(2, "", "backup", "-")
	testkit.Contains(t, refusal, "standard output")
}

func TestAServerSaysThatItsDatabaseIsDamaged(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	m := newMachine(t, "", "BASIS_DATA_DIR="+data)
	m.run(0, "", "tenants", "create", "acme")
	db, err := sql.Open("sqlite", filepath.Join(data, "basisd.db"))
	must(t, err)
	var page, size int64
	const find = `SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'events'`
	must(t, db.QueryRow(find).Scan(&page, &size), db.Close())
	f, err := os.OpenFile(filepath.Join(data, "basisd.db"), os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteAt([]byte("ruined"), (page-1)*size)
	must(t, err, f.Close())
	testkit.Contains(t, m.host("dev").ask("GET", "/readyz", ""), "503 ", "is damaged", "restore a backup")
}

func TestASessionWithNoSourceIsListedAsSuch(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "")
	m.host("dev").made("/v1/tenants/dev/sessions", "{}", "session_id")
	list, _ := m.run(0, "", "sessions", "--all")
	testkit.Contains(t, list, "(a copy that began empty)")
}
