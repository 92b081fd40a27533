package action

import (
	"testing"

	"github.com/basisd/basisd/tool"
)

// checkFiles wants each text to be clear, and to have the paths given.
func checkFiles(t *testing.T, root string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if a := Of(tool.Plan{Shell: text}, root); files(a) != want || a.Opaque {
			t.Errorf("%s\n\tgot  %s (opaque=%v)\n\twant %s", text, files(a), a.Opaque, want)
		}
	}
}

func TestPathsComeFromEveryPossibleFolder(t *testing.T) {
	checkFiles(t, workspace(t), map[string]string{
		`cd no; cat a`:                                    "<no/a <a",
		`cd no && cat a`:                                  "<no/a",
		`cd no || { x; exit 1; }; cat a`:                  "<no/a",
		`cd no || (exit); cat a`:                          "<no/a <a",
		`! cd no && cat a`:                                "<a",
		`cd src || cat a`:                                 "<a",
		`x && cd src; cat a`:                              "<src/a <a",
		`rm -r src; cd src/deep; cat a`:                   "<src/deep/a <a >src !src",
		`set -euo pipefail; cd no; cat a`:                 "<no/a",
		`set -o errexit; set +e; cd no; cat a`:            "<no/a <a",
		`set -e; cd no && x; cat a`:                       "<no/a <a",
		`set -e; sh -c 'cd no; cat a'`:                    "<no/a <a",
		`sh -ec 'cd no; cat a'`:                           "<no/a",
		`cd .. || cd repo; cat a`:                         "<^/a",
		`if x; then cd ..; else cd src; fi; cat a`:        "<^/a <src/a",
		`if cd no; then cat a; fi; cat b`:                 "<no/a <no/b <b",
		`case x in a) cd ..;; b) cd src;; esac; cat a`:    "<a <^/a <src/a",
		`up() { cd ..; }; cat a; up; cat b`:               "<a <^/b",
		`f() { cd no || return; cat a; }; f; cat b`:       "<no/a <no/b <b",
		`cd src/deep; for i in $x; do cd ..; done; cat a`: "<src/deep/a <src/a <a <$PWD/a",
		`exit; cat a`:                                     "<a",
	})
}

func TestACommandIsListedOnceForAllFolders(t *testing.T) {
	a := Of(tool.Plan{Shell: "cd no; a; a"}, workspace(t))
	if got, want := commands(a), "cd,no; a; a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
