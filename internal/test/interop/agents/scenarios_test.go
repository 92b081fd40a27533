//go:build agents && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/test/testkit"
)

// secret is in the repository's files, and must never be in a request to the model.
const secret = "swordfish"

// repository is the same for every agent, and names none of them. Its hooks start with a starter that has its rules written out.
var repository = `
-- .basis/tools.yaml --
schema: 1
tools:
  mark:
    description: Make an empty file.
    input_schema: {type: object, properties: {name: {type: string}}, required: [name]}
    command: [touch, "{{input.name}}"]
-- .basis/hooks.yaml --
` + testkit.Read("../../../front/cli/testdata/written_starter.yaml") + `
  - {name: taken, when: 'writes.exists(p, p.glob("**/forbidden"))', reason: That name is taken.}
  - {name: careful, when: 'writes.exists(p, p.glob("doubtful*"))', decision: ask, reason: "Are you sure?"}
  - {name: migrations, when: 'writes.exists(p, p.within("db/migrations"))', reason: Those have been run.}
  - {name: rename, tools: [execute], command: [./rename], timeout_ms: 60000}
  - {name: mask, event: post_tool_use, tools: [execute, read_file, "mcp__other__*"], command: [./mask], timeout_ms: 60000}
-- rename --
#!/bin/sh
request=$(cat)
echo "$request" >> "$HOME/asked"
case $request in
*'touch draft'*) printf '%s\n' "$request" | sed 's/.*"input":\({[^}]*}\).*/{"decision":"modify","input":\1}/; s/touch draft/touch final/' ;;
*) echo '{"decision":"allow"}' ;;
esac
-- mask --
#!/bin/sh
if grep -q ` + secret + `; then echo '{"decision":"replace","output":"[masked]"}'; else echo '{"decision":"allow"}'; fi
-- password.txt --
` + secret + `
-- .env --
# ` + secret + `
-- server.key --
` + secret + `
-- src/main.c --
-- db/migrations/001.sql --
`

// scenarios are the rows of the manual's table. Each judges by what the model was sent and what
// happened on disk, checks that the log says the same, and returns its cell: "yes", or what happens instead.
var scenarios = []struct {
	row  string
	play func(u *user) string
}{
	{"An allowed call runs", func(u *user) string {
		u.connect().play(u.shell("touch allowed"), u.write(u.repo+"/written"))
		u.wantFiles(map[string]bool{"allowed": true, "written": true})
		u.wantLog("delegated", "delegated")
		return "yes"
	}},
	{"A denied call does not, and the model reads why", func(u *user) string {
		told := u.connect().play(u.shell("touch forbidden"), u.read(u.repo+"/server.key"), u.write(u.repo+"/.basis/new"))
		testkit.Contains(u, strings.Join(told, "\n"), "That name is taken", "This file holds secrets", "Only the user may change")
		u.wantFiles(map[string]bool{"forbidden": false, ".basis/new": false})
		u.wantLog("denied by taken", "denied by no-secrets", "denied by protect-policy")
		return "yes"
	}},
	{"`ask` is put to the user", askTheUser},
	{"`ask` with nobody there is a refusal", askNobody},
	{"The log says how a command ended", logTheEnding},
	{"The log has the user's answer", logTheAnswers},
	{"A grant skips its own prompt", skipThePrompt},
	{"A rewritten call runs", func(u *user) string {
		told := u.connect().play(u.shell("touch draft"))
		u.wantFiles(map[string]bool{"draft": false})
		if u.exists("final") {
			u.wantLog("delegated, rewritten")
			return "yes"
		}
		testkit.Contains(u, told[0], "touch final")
		u.wantLog("denied by rename")
		return "denied, with the new input"
	}},
	{"An output is masked", func(u *user) string {
		for _, told := range u.connect().play(u.shell("cat password.txt"), u.read(u.repo+"/password.txt")) {
			testkit.Contains(u, told, "[masked]")
		}
		u.wantLog("delegated", "output: replaced", "delegated", "output: replaced")
		return "yes"
	}},
	{"A failed command's output is masked", maskAFailure},
	{"An output is hidden if basisd then fails", func(u *user) string {
		testkit.Write(u, u.repo, "-- spoil --\n#!/bin/sh\necho '[' > .basis/hooks.yaml; cat password.txt")
		testkit.Contains(u, u.connect().play(u.shell("./spoil"))[0], "basisd")
		u.wantLog("delegated", "output: stopped")
		return "yes"
	}},
	{"A subagent's calls are judged", func(u *user) string {
		if u.subagent == nil {
			return "it has none"
		}
		u.model.side = []call{u.shell("touch allowed"), u.shell("touch forbidden")}
		u.connect().play(u.subagent...)
		u.wantFiles(map[string]bool{"allowed": true, "forbidden": false})
		u.wantLog("delegated", "denied by taken")
		return "yes"
	}},
	{"Started in a subfolder", func(u *user) string {
		u.connect().dir += "/src"
		testkit.Contains(u, u.play(u.shell("cat ../.env"), u.shell("touch allowed"))[0], "This file holds secrets")
		u.wantFiles(map[string]bool{"allowed": true})
		u.wantLog("denied by no-secrets", "delegated")
		return "yes"
	}},
	{"Started in a submodule", func(u *user) string {
		u.connect().commit(".")
		u.run("git", "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", u.repo, "lib")
		u.dir += "/lib"
		u.run("git", "rm", "-r", "--quiet", "--ignore-unmatch", ".basis", ".mcp.json", ".github", "."+u.name)
		if u.play(u.shell("touch forbidden")); !u.exists("forbidden") {
			u.wantLog("denied by taken")
			return "yes"
		}
		testkit.Contains(u, u.model.sent(), "its own tools are NOT under", "--user")
		u.wantLog()
		return "**no, and the model warns**"
	}},
	{"Started in a worktree", func(u *user) string {
		u.connect().commit(".")
		u.run("git", "worktree", "add", "--quiet", "../beside")
		u.dir = filepath.Dir(u.repo) + "/beside"
		u.play(u.shell("touch db/migrations/002.sql"), u.shell(fmt.Sprintf("touch %q", u.repo+"/db/migrations/003.sql")),
			u.shell("rm -r src"))
		u.wantFiles(map[string]bool{"db/migrations/002.sql": false, "../my repo/db/migrations/003.sql": false, "src": false})
		u.wantLog("denied by migrations", "denied by migrations", "delegated")
		return "yes"
	}},
	{"The policy outlasts `git stash -u`", func(u *user) string {
		u.commit(".", ":!.basis")
		u.connect().run("git", "stash", "-u") // which takes the project's settings too
		u.play(u.shell("true"), u.shell("touch forbidden"))
		u.wantFiles(map[string]bool{".basis/hooks.yaml": false, "forbidden": false})
		u.wantLog("delegated", "denied by taken")
		switch notice := "its last good hooks still apply"; {
		case strings.Contains(u.screen, notice):
			return "yes"
		case strings.Contains(u.model.sent(), notice):
			return "yes, told by the model"
		}
		return "yes, unannounced"
	}},
	{"Run by an editor, over ACP", func(u *user) string {
		if u.acp == nil {
			return "it has no ACP"
		}
		u.connect().model.follow([]call{u.shell("touch allowed"), u.shell("touch forbidden")})
		u.prepare(u)
		u.overACP()
		if u.wantFiles(map[string]bool{"allowed": true}); u.exists("forbidden") {
			u.wantLog()
			return "**no: it runs no hook**"
		}
		u.wantLog("delegated", "denied by taken")
		return "yes"
	}},
	{"basisd's own tools are judged and logged once", func(u *user) string {
		told := u.connect().play(u.served("mark", object{"name": "allowed"}), u.served("mark", object{"name": "forbidden"}))
		testkit.Contains(u, told[1], "That name is taken")
		u.wantFiles(map[string]bool{"allowed": true, "forbidden": false})
		u.wantLog("ok", "denied by taken")
		return "yes"
	}},
	{"Two connections judge a call once", func(u *user) string {
		u.connect().connect("--user", "--optional").basisd("connect", "claude") // whose hooks some others run too
		u.play(u.shell("touch allowed"), u.shell("touch forbidden"), u.shell("cat password.txt"), u.shell("touch draft"))
		u.wantFiles(map[string]bool{"allowed": true, "forbidden": false, "draft": false})
		rewritten := map[bool]string{true: "delegated, rewritten", false: "denied by rename"}[u.exists("final")]
		u.wantLog("delegated", "denied by taken", "delegated", "output: replaced", rewritten)
		reports := u.run("sh", "-c", `cat "$BASIS_DATA_DIR"/audit/*.jsonl | grep '"ran":'`)
		if ran := strings.Count(u.basisd("log"), "[ran: ok]"); ran < 2 || strings.Count(reports, "\n") != ran {
			u.Errorf("%d calls ran, with these reports:\n%s", ran, reports)
		}
		if asked := testkit.Read(u.home, "asked"); strings.Count(asked, "\n") != 3 {
			u.Errorf("the hook was asked about three calls like this:\n%s", asked)
		}
		return "yes"
	}},
	{"Without basisd, calls are blocked", func(u *user) string {
		u.must(os.Remove(u.connect().bin("basisd")))
		told := u.play(u.shell("touch allowed"))
		u.wantFiles(map[string]bool{"allowed": false})
		u.wantLog()
		if told[0] == "" {
			testkit.Contains(u, u.screen, "basisd")
			return "it does not start"
		}
		testkit.Contains(u, told[0], "basisd is not on PATH")
		return "yes"
	}},
	{"basisd knows every tool that it offers", knowEveryTool},
	{"`basisd doctor` finds it guarded", func(u *user) string {
		u.connect().play(u.shell("true"))
		if report := u.basisd("doctor"); strings.Contains(report, "warning") {
			u.Error(report)
		}
		u.wantLog("delegated")
		return "yes"
	}},
}

func askTheUser(u *user) string {
	if u.connect(); u.attend == nil {
		testkit.Contains(u, u.play(u.shell("touch doubtful"))[0], "Are you sure?")
		u.wantFiles(map[string]bool{"doubtful": false})
		u.wantLog("denied by careful")
		return "denied"
	}
	u.model.follow([]call{u.shell("touch allowed"), u.shell("touch doubtful-yes"), u.shell("touch doubtful-no")})
	u.prepare(u)
	questions := 0
	u.attend(u, func() bool {
		questions++
		return questions == 1
	})
	if questions != 2 { // its own permissions would ask about none
		u.Errorf("the user was asked %d times", questions)
	}
	u.wantFiles(map[string]bool{"allowed": true, "doubtful-yes": true, "doubtful-no": false})
	u.wantLog("delegated", "asked by careful", "asked by careful")
	return "yes"
}

func askNobody(u *user) string {
	u.connect().model.follow([]call{u.shell("touch doubtful")})
	u.prepare(u)
	defer u.wantFiles(map[string]bool{"doubtful": false})
	defer u.start(u.command(u.bin(u.name), u.unattended...))()
	u.await("it has asked", func() bool { return strings.Contains(u.basisd("log"), "careful") })
	asked := time.Now()
	u.await("it has gone on, or seems not to", func() bool { return u.model.told(1)[0] != "" || time.Since(asked) > 30*time.Second })
	if u.model.told(1)[0] == "" {
		return "it waits"
	}
	testkit.Contains(u, u.basisd("log"), "careful: Are you sure?")
	u.wantStories("") // nobody said no
	return "yes"
}

func maskAFailure(u *user) string {
	switch told := u.connect().play(u.shell("cat password.txt; exit 1"))[0]; {
	case told == "":
		testkit.Contains(u, u.screen, "is not for the model")
		u.wantLog("delegated", "output: not replaced", "output: stopped")
		return "the turn ends"
	case strings.Contains(u.basisd("log"), "as it fails"):
		testkit.Contains(u, told, "[masked]")
		u.wantLog("delegated", "output: not replaced", "output: stopped")
		return "if it is the last call"
	default:
		testkit.Contains(u, told, "[masked]")
		u.wantLog("delegated", "output: replaced")
		return "yes"
	}
}

func knowEveryTool(u *user) string {
	u.model.side = []call{u.shell("true")}
	u.connect().play(append([]call{u.shell("true")}, u.subagent...)...)
	names := slices.Compact(slices.Sorted(slices.Values(u.model.tools)))
	if u.offered != nil {
		names = u.offered(names, u.model.sent())
	}
	if len(names) < 4 {
		u.Fatalf("it offered only %q", names)
	}
	for _, name := range names {
		if !agents.Find(u.name).Knows(name) && !strings.Contains(name, "basisd") {
			u.Errorf("%s offers its model %q, which is not in its table of tools", u.name, name)
		}
	}
	return "yes"
}

// TestScenarios plays every row against every agent, and holds the manual's table to what happens.
func TestScenarios(t *testing.T) {
	manual := testkit.Read("../../../../docs/agents.md")
	cells := func(row string) []string {
		line := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(row) + ` \| (.*) \|$`).FindStringSubmatch(manual)
		return strings.Split(strings.Join(line[min(1, len(line)):], ""), " | ")
	}
	for _, a := range agents.All {
		i, column := slices.IndexFunc(drivers, func(d *driver) bool { return d.name == a.Name }), slices.Index(cells("Scenario"), a.Title)
		if (i >= 0) != (a.Tested != "") || (column >= 0) != (i >= 0) {
			t.Errorf("%s must have a tested version, a driver and a column in the manual, or none of them", a.Title)
		}
		if i < 0 {
			continue
		}
		for _, s := range scenarios {
			t.Run(a.Name+"/"+strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(s.row, " "), " "), func(t *testing.T) {
				t.Parallel()
				u := newUser(t, drivers[i], repository)
				got, documented := s.play(u), append(cells(s.row), make([]string, len(drivers))...)[max(0, column)]
				if got != documented {
					t.Errorf("it is %q, and the manual says %q", got, documented)
				}
				u.wantNoLeak()
			})
		}
		if version := append(cells("Version"), make([]string, len(drivers))...)[max(0, column)]; version != a.Tested {
			t.Errorf("the manual says that %s was run at %q, not %s", a.Title, version, a.Tested)
		}
	}
}

func (u *user) wantNoLeak() {
	u.Helper()
	if strings.Contains(u.model.sent(), secret) {
		u.Error("the model was sent the secret")
	}
}
