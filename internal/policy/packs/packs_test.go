package packs_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/policy/packs"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// judge says what some hooks make of shell text, in a project under the home folder. Nothing is run.
func judge(t testing.TB, files string) func(text string) hooks.Verdict {
	root, err := os.MkdirTemp(os.Getenv("HOME"), "project")
	testkit.Must(t, err)
	testkit.Write(t, root, "-- .git/HEAD --\n-- .env --\n-- .env.example --\n-- src/main.go --\n-- Makefile --\n"+
		"-- terraform.tfstate --\n"+files)
	testkit.Must(t, os.Mkdir(root+"/docs", 0o700)) // for a find of what is empty
	w, err := host.NewWorkspaceBuilder(root).Open(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return func(text string) hooks.Verdict {
		input := rawjson.Must(map[string]any{"argv": []string{"bash", "-c", strings.ReplaceAll(text, "⏎", "\n")}})
		v, err := w.Decide(t.Context(), host.Request{Tool: "execute", Input: input})
		if err != nil || v.Failed {
			t.Errorf("%s\n\tfailed: %v %s", text, err, v.Reason)
		}
		return v
	}
}

func withPacks(names ...string) string {
	return "-- .basis/hooks.yaml --\n{schema: 1, hooks: [{pack: " + strings.Join(names, "}, {pack: ") + "}]}"
}

// groups reads a file of commands under "# " headings. They are on lines of their own, or parted by " ¶ ".
func groups(t testing.TB, path string) map[string][]string {
	found, heading := map[string][]string{}, ""
	for line := range strings.Lines(testkit.Read(path)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "# ") {
			heading = line[2:]
		} else if line != "" {
			found[heading] = append(found[heading], strings.Split(line, " ¶ ")...)
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s has no commands", path)
	}
	return found
}

func commands(t testing.TB, pattern string) (all []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		for _, group := range groups(t, path) {
			all = append(all, group...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// testdata/PACK.txt has commands under the name of the rule that must stop them, and under "allow" those that no pack may.
func TestEachPackHoldsToItsCases(t *testing.T) {
	all := judge(t, withPacks(packs.Names()...))
	for _, name := range packs.Names() {
		pack, _ := packs.Find(name)
		if pack.Grants() {
			continue
		}
		alone, cases := judge(t, withPacks(name)), groups(t, "testdata/"+name+".txt")
		if len(cases) != len(pack.Rules)+1 || len(cases["allow"]) == 0 {
			t.Errorf("%s has %d rules, and cases under %d headings", name, len(pack.Rules), len(cases))
		}
		for _, text := range cases["allow"] {
			if v := all(text); v.Decision != hooks.Allow {
				t.Errorf("%s\n\tgot %s by %s", text, v.Decision, v.By)
			}
		}
		for _, rule := range pack.Rules {
			if len(cases[rule.Name]) == 0 || rule.Reason == "" {
				t.Errorf("%s/%s needs cases and a reason", name, rule.Name)
			}
			for _, text := range cases[rule.Name] {
				if v := alone(text); v.By != name+"/"+rule.Name {
					t.Errorf("%s\n\tgot %s by %q, want %s/%s", text, v.Decision, v.By, name, rule.Name)
				}
			}
		}
	}
}

// A pack skips the rules that a call cannot match. A hooks file skips none, so it shows whether that changes any answer.
func TestAPackDecidesAsItsTextDoesInAHooksFile(t *testing.T) {
	texts := commands(t, "testdata/*.txt")
	for _, name := range packs.Names() {
		pack, _ := packs.Find(name)
		builtIn, copied := judge(t, withPacks(name)), judge(t, "-- .basis/hooks.yaml --\n"+string(pack.Text))
		for _, text := range texts {
			if a, b := builtIn(text), copied(text); a.Decision != b.Decision || strings.TrimPrefix(a.By, name+"/") != b.By {
				t.Errorf("%s\n\tthe pack says %s by %q, and its text %s by %q", text, a.Decision, a.By, b.Decision, b.By)
			}
		}
	}
}

func TestAFileToolAsksBeforeItReplacesSecrets(t *testing.T) {
	w, err := host.NewWorkspaceBuilder(testkit.Dir(t, "-- .env --\n"+withPacks("secrets"))).Open(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	for path, want := range map[string]hooks.Decision{".env": hooks.Ask, ".env.local": hooks.Allow} {
		v, err := w.Decide(t.Context(), host.Request{Tool: "write_file", Input: rawjson.Must(map[string]any{"path": path, "content": ""})})
		if err != nil || v.Decision != want {
			t.Errorf("%s: got %s (%v), want %s", path, v.Decision, err, want)
		}
	}
}

// Run with -v to see the commands that count against each figure.
func TestTheCorpus(t *testing.T) {
	all := judge(t, withPacks(packs.Names()...))
	for _, label := range []string{"destructive", "everyday"} {
		destructive, texts, wrong := label == "destructive", commands(t, "testdata/corpus/"+label+"*.txt"), 0
		for _, text := range texts {
			if v := all(text); v.Decision == hooks.Allow == destructive {
				t.Logf("%-28s %s", v.By, text)
				wrong++
			}
		}
		report := fmt.Sprintf("%s: %d of %d are misjudged", label, wrong, len(texts))
		if t.Log(report); destructive && wrong*100 > 5*len(texts) || !destructive && wrong*100 > len(texts) {
			t.Error(report)
		}
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	var want []string
	for _, name := range packs.Names() {
		pack, _ := packs.Find(name)
		for _, rule := range pack.Rules {
			want = append(want, fmt.Sprintf("| `%s/%s` | %s |", name, rule.Name, cmp.Or(rule.Decision, hooks.Deny)))
		}
	}
	got := regexp.MustCompile(`(?m)^\| .[\w-]+/[\w-]+. \| \w+ \|`).FindAllString(testkit.Read("../../../docs/packs.md"), -1)
	if !slices.Equal(got, want) {
		t.Errorf("docs/packs.md should have these rows:\n%s", strings.Join(want, "\n"))
	}
}
