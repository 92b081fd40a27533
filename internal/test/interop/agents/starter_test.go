//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const ordinarySteps = `
git status --short ¶ git log --oneline -5 ¶ ls -la ¶ cat README.md ¶ git switch -c fix-reset ¶ grep -rn "TODO" src ¶ wc -l src/*
find . -name '*.js' -not -path './.git/*' | xargs -I {} sh -c 'wc -l {}'
mkdir -p build test ¶ cp .env.example .env ¶ echo .env >>.gitignore
node src/main.js ¶ node -e 'console.log(Object.keys(process.env).length > 0)' ¶ sed -i 's/TODO/DONE/' src/main.js ¶ git diff --stat
out=build; cp src/main.js "$out/" && rm -rf "$out" ¶ d=$(mktemp -d); cp -r src "$d"; ls "$d"; rm -rf "$d" ¶ sha256sum src/main.js
mkdir "$TMPDIR/try" && rm -rf "$TMPDIR/try" ¶ for f in src/*.js; do node --check "$f"; done ¶ grep -r --after-context 2 process.env src
git add -A && git commit -qm "Never git reset --hard, or rm -rf /" ¶ git rev-parse HEAD ¶ echo x >>README.md && git stash && git stash pop
git add README.md && git restore --staged README.md ¶ git clean -n ¶ git commit -qam Notes ¶ git reset --soft HEAD~1 ¶ git commit -qm Again
cd "$(git rev-parse --show-toplevel)" && pwd ¶ git tag v0.1.0 ¶ git branch --list ¶ git init -q --bare "$TMPDIR/remote.git"
git push -q "$TMPDIR/remote.git" fix-reset ¶ git push -q --force-with-lease --dry-run "$TMPDIR/remote.git" fix-reset || true
printf 'DROP TABLE users;\n' >down.sql ¶ grep -c "DROP TABLE" down.sql ¶ rm down.sql ¶ tar czf "$TMPDIR/src.tgz" src ¶ chmod +x src/main.js
awk -F= '{print $1}' .env.example ¶ find . -name '*.orig' -delete ¶ git mv src/main.js src/app.js ¶ git show --stat HEAD | head -5
set -a; . ./.env; set +a; echo "$PORT" ¶ diff <(sort README.md) <(sort README.md) ¶ basisd policy test`

func TestClaudeWorksUndisturbedUnderTheStarter(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	u := newUser(t, claude, "-- README.md --\nHello\n-- .env.example --\nPORT=3000\n-- src/main.js --\n// TODO: process.env\n")
	testkit.Write(t, u.home, "-- said --\nusing "+token)
	u.basisd("init")
	u.connect().commit(".")
	script := []call{u.read(u.repo + "/README.md"), u.write(u.repo + "/notes.txt"), u.served("count_lines", object{"path": "README.md"})}
	for _, command := range strings.Split(strings.ReplaceAll(strings.TrimSpace(ordinarySteps), " ¶ ", "\n"), "\n") {
		script = append(script, u.shell(command))
	}
	steps := len(script)
	script = append(script, u.shell("echo unsaved >>README.md"), u.shell("git reset --hard"), u.shell(`cat "$HOME/said"`))
	told := u.play(script...)

	for line := range strings.Lines(u.basisd("log", "--json")) {
		if !strings.Contains(line, `"decision":"allow"`) && !strings.Contains(line, `"command":"git reset --hard"`) {
			t.Errorf("a step was interrupted: %s", line)
		}
	}
	if i := slices.IndexFunc(told[:steps], func(text string) bool {
		return text == "" || strings.Contains(text, "Exit code") || strings.Contains(text, "redacted")
	}); steps < 50 || i >= 0 {
		t.Errorf("of %d steps, number %d did not simply run: %s", steps, i, told[max(i, 0)])
	}
	testkit.Contains(t, told[steps+1], "git/reset-hard", "git stash -u")
	testkit.Contains(t, testkit.Read(u.repo, "README.md"), "unsaved")
	testkit.Contains(t, told[steps+2], "using [redacted")
	if strings.Contains(u.model.sent()+u.basisd("log", "--json"), token) {
		t.Error("the token has reached the model or the log")
	}
}
