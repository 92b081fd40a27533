package rule

import (
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func factsOf(lines string) *Facts {
	f := &Facts{Workspace: "/work/repo", Action: action.Action{Stdin: map[int]string{0: "fed"}}}
	for line := range strings.Lines(lines) {
		f.Commands = append(f.Commands, strings.Fields(line))
	}
	return f
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{"git push", "git push; git -C dir push x; git -c a=b --no-pager push; git -q push", "git; git log push; git --no-pager log push"},
		{"git push", "git push -- --help", "git push --help; git --git-dir=x log push; hg push"},
		{"dropdb", "dropdb a; dropdb --version a", "dropdb --version; dropdb -help"},
		{"git --help", "git push --help", "git push"},
		{"git push -f|--force", "git push -uf; git push x --force; git push -f4", "git push x-f; git push --force-if; git push -- -f"},
		{"rm --force", "rm --force=true", "rm --force=false; rm -force"},
		{"git clean !-n|--dry-run", "git clean -f; git clean --dry-run=none; git clean -e*.n", "git clean -fn; git clean --dry-run=client"},
		{"k -n=prod*|--namespace=prod*", "k -n prod; k -nprod1; k -n=prod; k --namespace prod", "k -n a prod"},
		{"terraform|tofu apply -var-file=*prod*", "tofu -chdir=x apply -var-file envs/prod.tfvars", "terraform apply -var-file=dev prod"},
		{"gcloud ** delete !help", "gcloud delete; gcloud sql instances delete a", "gcloud sql; gcloud help a delete; gcloud undelete"},
		{"aws * delete-*-now", "aws --region a rds delete-db-now; aws s3 delete--now", "aws delete-db-now; aws s3 delete-now"},
		{"./deploy.sh|scripts/ship prod", "deploy.sh prod; ship prod", "deploy.sh dev"},
		{"rm -rf", "rm -rf; rm -fr; rm -r a -f; rm -rfv", "rm -r; rm -r --force; rm -f -- -r"},
		{"terraform plan -out", "terraform plan -out=a; terraform plan --out a", "terraform plan -auto-approve"},
		{"terraform apply -var-file=*prod*", "terraform apply --var-file=prod.tfvars", "terraform apply --var-file=dev.tfvars"},
		{"make deploy", "make ENV=prod deploy", "make ENV=deploy; make build deploy"},
		{"npm publish !--dry-run", "npm publish --dry-run false", "npm publish --dry-run true"},
		{"git checkout --", "git checkout a -- b", "git checkout a --b"},
	} {
		p, err := parsePattern(c.pattern)
		for want, list := range map[bool]string{true: c.matches, false: c.misses} {
			for line := range strings.SplitSeq(list, ";") {
				if err != nil || p.matches(newCommand(strings.Fields(line), "")) != want {
					t.Errorf("%q on %q: want %v (%v)", c.pattern, line, want, err)
				}
			}
		}
	}
}

func TestWords(t *testing.T) {
	for _, when := range []string{
		`runs("no", "ls") && !runs("no") && commands[1] == ["ls"] && ["git", "push"].is("git push")`,
		`commands[0].operands() == ["a", "get", "-b"] && commands[0].option("-n|--namespace") == ["a", "b"]`,
		`commands[0].stdin() == "fed" && commands[1].stdin() == "" && size(commands[1].option("")) == 0`,
		`"a 'b;c' \"d;\" -- e;\nf;/* ; */g".statements() == ["a '' \"\" \nf", " g"]`,
		`"/tmp/a".scratch() && "../../tmp/a/*".scratch() && !["/tmp", "/tmp/*", "/tmp/.*", "/tmpa", "tmp/a"].exists(p, p.scratch())`,
	} {
		r, err := Compile(when)
		if err != nil {
			t.Fatal(err)
		}
		if holds, err := r.Holds(factsOf("kubectl -n a get --namespace=b -- -b\nls")); !holds || err != nil {
			t.Errorf("%s: %v, %v", when, holds, err)
		}
	}
	if isScratch("/tmp/ci/other", "/tmp/ci/repo") || isScratch("/tmp/ci", "/tmp/ci/repo") {
		t.Error("the workspace's neighbour, or its parent, counts as scratch")
	}
	for when, want := range map[string]string{
		`runs()`: "give a pattern", `runs(tool)`: "written out", `runs("")`: "starts with a program", `runs("-f")`: "starts with a program",
		`runs("git push|-f")`: "each side of a |", `runs("git !")`: "each side of a |", `tool.is("git")`: "no matching overload",
		`runs("git commit -m 'a b'")`: "lost their quotes", `runs("A=1 make")`: `"A=1" in env`, `runs("make && ls")`: "one command",
	} {
		if _, err := Compile(when); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", when, err, want)
		}
	}
}

// Skipping a rule must never change its answer, whatever its outline.
func FuzzALazyRuleHoldsAsAnyOther(f *testing.F) {
	for _, outline := range []string{
		"A", "A && B", "A || B", "!A", "(A || B) && A", "A ? false : true", "!(A && B)", "A == B", "(A) == (B)", `tool != "\")" || A`,
		"commands.exists(c, C)", "commands.exists(c, !C || B)", "commands.all(c, C)", "reads.exists(p, true) == false", "opaque == false",
	} {
		f.Add(outline, "git push -f|--force !-n", "git push -uf")
		f.Add(outline, "git ** a*b", "ls")
	}
	f.Fuzz(func(t *testing.T, outline, pattern, lines string) {
		quoted := string(rawjson.Must(pattern))
		when := strings.NewReplacer("A", "runs("+quoted+")", "B", `runs("ls")`, "C", "c.is("+quoted+")").Replace(outline)
		r, err := Compile(when)
		if err != nil || r.NeedsResult || strings.ContainsAny(outline, "/'{`") { // comments and maps, which the packs do without
			return
		}
		facts := factsOf(lines)
		facts.Folders = func() []string { return nil }
		if holds, _ := r.Holds(facts); holds && !needOf(when)(facts) {
			t.Errorf("%s holds for %q, and would be skipped", when, lines)
		}
	})
}

func TestOneRulesPatternsDoNotReplaceAnothers(t *testing.T) {
	first, err := Compile(`runs("a", "b")`)
	if _, other := Compile(`runs("a\nb")`); err != nil || other != nil {
		t.Fatal(err, other)
	}
	facts := &Facts{}
	facts.Commands = [][]string{{"b"}}
	if holds, err := first.Holds(facts); !holds {
		t.Errorf("it no longer holds (%v)", err)
	}
}

func TestOutputHasNoEscapes(t *testing.T) {
	for output, want := range map[string]string{
		`"a\n\"b\""`: "a\n\"b\"", `{"stdout":"a\t\"b\"\u003c","n":[1.10,null]}`: "stdout\na\t\"b\"<\nn\n1.10", `{x`: `{x`,
	} {
		if got := textOf([]byte(output)); got != want {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}

func TestOnlyWhatIsInTheWorkspaceIsPresent(t *testing.T) {
	root := testkit.Dir(t, "-- a --\n-- ../b --\n")
	testkit.Must(t, os.Symlink("..", root+"/up"))
	for name, want := range map[string]bool{"a": true, root + "/a": true, "b": false, "../b": false, "up/b": false} {
		if isPresent(name, root) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestALaterNoTurnsAnOptionOff(t *testing.T) {
	for text, on := range map[string]bool{"x --dry-run --no-dry-run": false, "x --no-dry-run --dry-run": true} {
		if newCommand(strings.Fields(text), "").has("--dry-run") != on {
			t.Errorf("%s: want %v", text, on)
		}
	}
}

func TestAWorkspaceThatIsTheTemporaryFolderIsNotScratch(t *testing.T) {
	if isScratch("src", "/dev/shm") || !isScratch("/dev/shm/src", "/work") {
		t.Error("want /dev/shm/src to be scratch only from another workspace")
	}
}
