package surface

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	module  = "github.com/basisd/basisd/"
	listing = "../../../docs/api.txt"
)

var add = flag.Bool("add", false, "add what is new to docs/api.txt")

func TestTheListingIsWhatBasisdOffers(t *testing.T) {
	public := slices.DeleteFunc(list(t, module+"..."), func(p goPackage) bool { return p.Name == "main" || isInternal(p.ImportPath) })
	linked := slices.DeleteFunc(list(t, "-deps", module+"cmd/basisd"),
		func(p goPackage) bool { return !strings.HasPrefix(p.ImportPath, module) })
	declarations, leaks := goAPI(t, public)
	for _, leak := range leaks {
		t.Errorf("%s: export the type from a public package, or unexport what names it", leak)
	}
	offered := slices.Concat(declarations, commands(t, "basisd"), exitCodes(t, linked), variables(t, linked), routes(t), protocol())

	listed := strings.FieldsFunc(string(read(t, listing)), func(r rune) bool { return r == '\n' || r == '\r' })
	if *add && !t.Failed() {
		listed = slices.Compact(slices.Sorted(slices.Values(append(listed, offered...))))
		must(t, os.WriteFile(listing, []byte(strings.Join(listed, "\n")+"\n"), 0o644))
	}
	if gone := without(listed, offered); gone != "" {
		t.Errorf("programs may depend on these lines of docs/api.txt, which no longer hold. Restore them:\n%s", gone)
	}
	if unlisted := without(offered, listed); unlisted != "" {
		t.Errorf("these are not in docs/api.txt. Withdraw them, or promise to keep them with `go test ./internal/test/surface -add`:\n%s",
			unlisted)
	}
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

type goPackage struct {
	ImportPath, Name, Dir, Export string
	GoFiles, IgnoredGoFiles       []string
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func list(t *testing.T, args ...string) (packages []goPackage) {
	cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Dir,Export,GoFiles,IgnoredGoFiles"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	must(t, err)
	for stream := json.NewDecoder(bytes.NewReader(out)); stream.More(); {
		var p goPackage
		must(t, stream.Decode(&p))
		packages = append(packages, p)
		if strings.HasPrefix(p.ImportPath, module) {
			_, _ = os.ReadDir(p.Dir) // so that go test's cache knows that the result depends on the folder's files
		}
	}
	return packages
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

var must = testkit.Must
