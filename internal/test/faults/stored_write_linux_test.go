package faults

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

var storeAs = flag.String("store", "", "write a data folder, as testdata/stored/`VERSION`")

const storedSettings = `{"hooks": {}}` + "\n"

const storedRepo = `
-- repo/.basis/tools.yaml --
schema: 1
tools:
  mark: {description: Marks., input_schema: {type: object}, command: [tee, -a, marks]}
  broken: {description: Fails., input_schema: {type: object}, command: ["false"]}
  hang: {description: Hangs., input_schema: {type: object}, command: [sh, -c, "echo > hanging; exec sleep 600"]}
-- repo/.basis/hooks.yaml --
schema: 1
hooks:
  - {name: program, tools: [mark], command: [cat, .basis/allow.json]}
  - {name: forbids, tools: [mark], when: "input.word == 'forbidden'", reason: Not that word.}
  - {name: asks, tools: [mark], when: "input.word == 'risky'", decision: ask, reason: It is risky.}
-- repo/.basis/allow.json --
{"decision": "allow"}
-- repo/.claude/settings.json --
` + storedSettings + `-- repo/README.md --
An example.
-- home/.config/basis/config.json --
{"schema": 1}
`

// storedPlugin is in the repository only while the folder is written.
const storedPlugin = `-- repo/.basis/plugins.yaml --
{schema: 1, plugins: {counter: {command: [/basisd, testplugin]}}}
`

// TestWriteAStoredFolder adds a folder for the other tests to open. Run it for each release, and never edit an old one:
//
//	go test ./internal/test/faults -run WriteAStoredFolder -store v0.2
func TestWriteAStoredFolder(t *testing.T) {
	if *storeAs == "" {
		t.Skip("it needs -store")
	}
	sandboxtest.Need(t, sandbox.Bubblewrap)
	uses := func(name, input string) modeltest.Reply {
		return modeltest.Reply{Reasoning: "Thinking.", Calls: []modeltest.Call{{Name: name, Arguments: input}}}
	}
	says := func(text string) modeltest.Reply { return modeltest.Reply{Text: text} }
	m := storedMachine{t: t, srv: t.TempDir()}
	script := func(replies ...modeltest.Reply) {
		mock := modeltest.Start(modeltest.Replies(replies...))
		t.Cleanup(mock.Close)
		// A log that is kept for ever is not pruned as the folder ages.
		m.env = []string{"BASIS_PROVIDER=anthropic", "BASIS_BASE_URL=" + mock.URL, "BASIS_API_KEY=" + modeltest.Key, "BASIS_LOG_DAYS=65535"}
	}
	sessionOf := func(events string) string { return jsonField(strings.SplitN(events, "\n", 2)[0], "session_id") }
	notes := storedNotes{Commands: map[string]string{}, Requests: map[string]string{}}
	testkit.Write(t, m.srv, storedRepo+storedPlugin)
	script()
	m.run(0, "trust", "--yes")
	m.run(0, "call", "mark", `{"word": "ok", "n": 9007199254740993}`)
	m.run(1, "call", "broken")
	m.run(4, "call", "mark", markInput("forbidden"))
	m.run(2, "call", "mark", "[]")
	m.run(2, "call", "absent")
	hook := m.command("hook", "claude")
	hook.Stdin = strings.NewReader(`{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}`)
	must(t, hook.Run())
	m.run(0, "connect", "claude")
	memory := fmt.Sprintf("/srv/data/workspaces/repo-%.6x/memory/style.md", sha256.Sum256([]byte("/srv/repo")))
	m.run(0, "call", "write_file",
		fmt.Sprintf(`{"path": %q, "content": "---\nname: style\ndescription: Prefer short names.\ntype: project\n---\nShort.\n"}`, memory))

	// A run that is killed in a call, and then one that has every other type of event.
	script(uses("hang", "{}"))
	cut := m.command("run", "Hang.")
	cut.Stderr = t.Output()
	must(t, cut.Start())
	testkit.Eventually(t, "the tool hangs", func() bool { return testkit.Read(m.srv, "repo/hanging") != "" })
	_, _ = cut.Process.Kill(), cut.Wait()
	testkit.Eventually(t, "the run has lost its driver", func() bool { return strings.Contains(m.run(0, "sessions"), "interrupted") })
	notes.InPlace = nthDecode[struct{ Sessions []struct{ ID string } }](t, m.run(0, "sessions", "--json")).Sessions[0].ID
	script(modeltest.Reply{Status: 529, RetryAfter: "0"}, uses("count", "{}"), uses("spawn", `{"task": "Look."}`), says("Looked."),
		modeltest.Reply{Overflow: true}, says("A summary."), uses("image", "{}"), uses("bad_text", "{}"),
		uses("mark", markInput("risky")), says("Done."))
	m.run(0, "run", "--resume", notes.InPlace, "Do everything.", "--approve", "always")
	must(t, errors.Join(os.Remove(m.srv+"/repo/.basis/plugins.yaml"), os.Remove(m.srv+"/repo/hanging")))

	script(uses("write_file", `{"path": "README.md", "content": "Changed.\n"}`), says("Changed."))
	notes.OwnCopy = sessionOf(m.run(0, "run", "--json", "--workspace", "/srv/repo", "Change it."))
	notes.Key = strings.TrimSpace(m.run(0, "tenants", "create", "acme", "--root", "/srv/repo",
		"--git-prefix", "https://git.example/acme", "--token-budget", "5000000"))
	script(uses("mark", markInput("served")), says("Marked."))
	s := m.serve(notes.Key)
	made := s.expect(201, "POST", killSessions, `{"workspace": "/srv/repo"}`)
	notes.Session, notes.Token = jsonField(made, "session_id"), jsonField(made, "mcp_token")
	session := killSessions + "/" + notes.Session
	s.converse(session, "Mark it.")
	for _, path := range []string{"/v1/tenants/acme", "/v1/tenants/acme/usage", "/v1/tenants/acme/calls",
		session + "/events", session + "/transcript", session + "/diff"} {
		notes.Requests[path] = s.expect(200, "GET", path, "")
	}
	s.kill()
	for _, line := range []string{
		"sessions --all --json", "sessions show --json " + notes.InPlace, "sessions diff " + notes.OwnCopy,
		"tenants --json", "log --json", "log --json --tenant dev",
	} {
		notes.Commands[line] = m.run(0, strings.Fields(line)...)
	}
	storeFolder(t, m.srv, notes)
}

// storeFolder checks that a folder has all that it should, and nothing of this machine, and puts it in testdata.
func storeFolder(t *testing.T, srv string, notes storedNotes) {
	for kind := range strings.FieldsSeq(`run_started assistant_delta assistant_message tool_started tool_progress ` +
		`tool_completed permission_requested
		permission_resolved agent_spawned agent_finished compaction_completed usage retry notice run_finished`) {
		testkit.Contains(t, notes.Commands["sessions show --json "+notes.InPlace], `"type":"`+kind+`"`)
	}
	for outcome := range strings.FieldsSeq("ok error denied invalid unknown interrupted delegated") {
		testkit.Contains(t, notes.Commands["log --json"], `"outcome":"`+outcome+`"`)
	}
	text, err := json.MarshalIndent(notes, "", "\t")
	must(t, errors.Join(err, os.WriteFile(srv+"/notes.json", append(text, '\n'), 0o644)))
	must(t, errors.Join(os.Remove(srv+"/data/basisd.db-shm"), os.Remove(srv+"/data/basisd.db-wal"))) // the last command has emptied it
	for path, content := range nthTree(t, srv) {
		if strings.Contains(content, filepath.Dir(srv)) || strings.Contains(content, os.Getenv("HOME")) {
			t.Errorf("%s holds a path of this machine", path)
		}
	}
	if !t.Failed() {
		must(t, os.CopyFS(filepath.Join("testdata/stored", *storeAs), os.DirFS(srv)))
	}
}
