package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit"
)

// storedMachine runs basisd with a folder as /srv, under a host name and a user that are nobody's.
// Stored data holds absolute paths, and so is read where it was written.
type storedMachine struct {
	t   *testing.T
	srv string
	env []string
}

func (m storedMachine) command(args ...string) *exec.Cmd {
	jail := strings.Fields(`--unshare-user --uid 1000 --gid 1000 --unshare-uts --hostname example --unshare-pid --die-with-parent
		--ro-bind /usr /usr --ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 ` +
		`--dev /dev --proc /proc --tmpfs /tmp`)
	jail = append(jail, "--bind", m.srv, "/srv", "--ro-bind", testkit.Command("")[0], "/basisd",
		"--chdir", "/srv/repo", "/basisd", "basisd")
	cmd := exec.CommandContext(m.t.Context(), "bwrap", append(jail, args...)...)
	cmd.Env = append([]string{"PATH=/usr/bin:/bin", "HOME=/srv/home", "USER=user", "BASIS_DATA_DIR=/srv/data", "BASIS_SANDBOX=none"},
		m.env...)
	return cmd
}

// run returns the stdout of a command that must exit with this code, or for a failure its stderr.
func (m storedMachine) run(code int, args ...string) string {
	m.t.Helper()
	cmd := m.command(args...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		out = exit.Stderr
	}
	if cmd.ProcessState.ExitCode() != code {
		m.t.Fatalf("basisd %q: %v, want exit %d:\n%s", args, err, code, out)
	}
	return string(out)
}

func (m storedMachine) serve(key string) dataServer {
	return startDataServer(m.t, m.command(append([]string{"serve"}, dataServerFlags...)...), key)
}

// storedNotes is what the version that wrote a folder knew and said of it.
type storedNotes struct {
	Key, Token                string            // the tenant acme's, and its session's
	InPlace, OwnCopy, Session string            // the conversations
	Commands, Requests        map[string]string // the output of each command line, and the answer to each GET
}

func openStored(t *testing.T, dir string) (storedMachine, storedNotes) {
	m := storedMachine{t, t.TempDir(), startMarkingModel(t)}
	must(t, os.CopyFS(m.srv, os.DirFS(dir)))
	return m, nthDecode[storedNotes](t, testkit.Read(dir, "notes.json"))
}

func eachStored(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	sandboxtest.Need(t, sandbox.Bubblewrap)
	dirs, _ := filepath.Glob("testdata/stored/*/notes.json")
	if len(dirs) == 0 {
		t.Fatal("there is no stored folder")
	}
	for _, notes := range dirs {
		t.Run(filepath.Base(filepath.Dir(notes)), func(t *testing.T) { test(t, filepath.Dir(notes)) })
	}
}

// storedCovers reports whether an output says all that an earlier one did. JSON may have gained keys.
func storedCovers(now, then string) bool {
	var covers func(now, then any) bool
	covers = func(now, then any) bool {
		switch then := then.(type) {
		case map[string]any:
			now, _ := now.(map[string]any)
			for key := range then {
				if !covers(now[key], then[key]) {
					return false
				}
			}
			return true
		case []any:
			now, _ := now.([]any)
			return slices.EqualFunc(now, then, covers)
		}
		return now == then
	}
	values := func(text string) (all []any) {
		d := json.NewDecoder(strings.NewReader(text))
		for d.UseNumber(); ; {
			var value any
			if err := d.Decode(&value); errors.Is(err, io.EOF) {
				return all
			} else if err != nil {
				return []any{text}
			}
			all = append(all, value)
		}
	}
	return covers(values(now), values(then))
}

func TestEveryStoredFolderOpensWhole(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		m, notes := openStored(t, dir)
		for line, then := range notes.Commands {
			if now := m.run(0, strings.Fields(line)...); !storedCovers(now, then) {
				t.Errorf("basisd %s prints\n%s\nand it printed\n%s", line, now, then)
			}
		}
		s, session := m.serve(notes.Key), killSessions+"/"+notes.Session
		for path, then := range notes.Requests {
			if now := s.expect(200, "GET", path, ""); !storedCovers(now, then) {
				t.Errorf("GET %s gives\n%s\nand it gave\n%s", path, now, then)
			}
		}
		t.Logf("%d commands and %d requests answer as they did", len(notes.Commands), len(notes.Requests))

		// It can also be added to. The model refuses a history that has lost anything.
		testkit.Contains(t, s.converse(session, "by-key"), "It is marked.")
		s.key = notes.Token
		testkit.Contains(t, s.expect(200, "POST", session+"/tools/mark", markInput("by-token")), `"outcome":"ok"`)
		testkit.Contains(t, s.expect(200, "POST", session+"/tools/mark", markInput("forbidden")), `"outcome":"denied"`)
		testkit.Contains(t, m.run(0, "sessions", "diff", notes.Session), "by-key", "by-token")
		m.run(0, "run", "--resume", notes.OwnCopy, "on-copy")
		testkit.Contains(t, m.run(0, "sessions", "diff", notes.OwnCopy), "on-copy")
		m.run(0, "run", "--resume", notes.InPlace, "in-place")
		testkit.Contains(t, testkit.Read(m.srv, "repo/marks"), "in-place") // so the tool and the hook are still trusted
		testkit.Contains(t, m.run(0, "log", "--json"), "in-place", "9007199254740993")
		memories, _ := filepath.Glob(m.srv + "/data/workspaces/*/memory/style.md")
		testkit.Contains(t, m.run(0, "call", "read_file", fmt.Sprintf(`{"path": "/srv%s"}`, strings.TrimPrefix(memories[0], m.srv))),
			"Prefer short names.")
		m.run(0, "connect", "claude", "--remove")
		if settings := testkit.Read(m.srv, "repo/.claude/settings.json"); settings != storedSettings {
			t.Errorf("the agent's settings are not put back: %q", settings)
		}
	})
}

func TestWhatANewerVersionWroteIsRefused(t *testing.T) {
	eachStored(t, func(t *testing.T, dir string) {
		m, notes := openStored(t, dir)
		addLine := func(pattern string) {
			files, _ := filepath.Glob(filepath.Join(m.srv, "data", pattern))
			must(t, os.WriteFile(files[0], []byte(testkit.Read(files[0])+`{"v":999}`+"\n"), 0o600))
		}
		change := func(statement string) {
			db, err := database.Open(t.Context(), filepath.Join(m.srv, "data", database.Name))
			must(t, err)
			_, err = db.Exec(t.Context(), statement)
			must(t, errors.Join(err, db.Close()))
		}
		addLine("trust/*")
		testkit.Contains(t, m.run(4, "call", "mark", markInput("a")), "a newer basisd wrote /srv/data/trust/", "upgrade")
		testkit.Contains(t, m.run(1, "trust", "--yes"), "a newer basisd")
		addLine("audit/*.jsonl")
		testkit.Contains(t, m.run(1, "log"), "version 999", "update")
		change(fmt.Sprintf(`UPDATE events SET body = json_set(body, '$.schema', 999) WHERE seq = 1 AND conversation = '%s'`, notes.InPlace))
		testkit.Contains(t, m.run(1, "run", "--resume", notes.InPlace, "go"), "a newer basisd", "upgrade")
		testkit.Contains(t, m.run(1, "sessions", "show", notes.InPlace), "a newer basisd", "upgrade")
		change(`INSERT INTO basisd_migrations (version_id, is_applied) VALUES (999, 1)`)
		testkit.Contains(t, m.run(1, "sessions"), "a newer basisd", "999", "upgrade")
	})
}
