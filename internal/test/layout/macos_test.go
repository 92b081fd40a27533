package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

// A cross build would compile every dependency again, which takes minutes. This reads only their declarations.
func TestTypesCheckForMacOS(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", module+"...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	set, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); { // each comes after its imports
		var p struct {
			ImportPath, Dir string
			GoFiles         []string
			ImportMap       map[string]string
		}
		if err := packages.Decode(&p); err != nil {
			t.Fatal(err)
		}
		var files []*ast.File
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(set, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		ours := strings.HasPrefix(p.ImportPath, module)
		config := types.Config{
			IgnoreFuncBodies: !ours, Sizes: types.SizesFor("gc", "arm64"),
			Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
			Error: func(err error) {
				if ours {
					t.Error(err)
				}
			},
		}
		if checked[p.ImportPath] == nil {
			checked[p.ImportPath], _ = config.Check(p.ImportPath, set, files, nil)
		}
	}
	if checked[module+"cmd/basisd"] == nil {
		t.Error("the command was not among the packages")
	}
}
