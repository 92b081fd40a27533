package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

// sample describes declarations that may use the internal type works.Gear.
func sample(t *testing.T, declarations string) *description {
	check := func(path, source string, imported *types.Package) *types.Package {
		set := token.NewFileSet()
		file, err := parser.ParseFile(set, path, source, 0)
		must(t, err)
		pkg, err := (&types.Config{Importer: onePackage{imported}}).Check(module+path, set, []*ast.File{file}, nil)
		must(t, err)
		return pkg
	}
	works := check("internal/works", "package works; type Gear struct{}", nil)
	return describe(check("p", `package p; import "works"; var _ works.Gear; `+declarations, works))
}

func TestALineLeavesOnlyWhenAProgramCouldBreak(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int, f func(b int)) {}", "func F(x int, g func(y int)) {}", false},
		{"func F[A any](A) {}", "func F[B any](B) {}", false},
		{"type S struct{ A int; b int }", "type S struct{ A, C int }; func (S) M() {}", false},
		{"type I interface{ A(); b() }", "type I interface{ A(); C(); b() }", false},
		{"func F([]int) {}", "func F(...int) {}", true},
		{"func F[A any](A) {}", "func F[A comparable](A) {}", true},
		{"const C = 1", "const C = 2", true},
		{"const C = 1", "const C int = 1", true},
		{"var V chan int", "var V <-chan int", true},
		{"type I interface{ A() }", "type I interface{ A(); B() }", true},
		{"type I interface{ A() }", "type I interface{ A(); b() }", true},
		{"type S struct{ A int `json:\"a\"` }", "type S struct{ A int `json:\"b\"` }", true},
		{"type S struct{}; func (S) M() {}", "type S struct{}; func (*S) M() {}", true},
		{"type S struct{ *e }; type e struct{ A int }", "type S struct{ *e }; type e struct{}", true},
		{"type S struct{ e }; type e int; func (e) M() {}", "type S struct{ e }; type e int", true},
	} {
		if gone := without(sample(t, c.before).lines, sample(t, c.after).lines); (gone != "") != c.breaks {
			t.Errorf("from %q to %q, the lines that left are %q", c.before, c.after, gone)
		}
	}
}

func TestAHiddenTypeIsFoundWhereverItIsNamed(t *testing.T) {
	for _, declarations := range []string{
		"func F(func() map[string][]*works.Gear) {}",
		"type S struct{ works.Gear }",
		"type S struct{ e }; type e struct{ A struct{ B works.Gear } }",
		"type I interface{ M(interface{ N() works.Gear }) }",
		"type Gear = works.Gear",
		"type L[T any] []T; var V L[works.Gear]",
		"type Gear struct{}; type gear Gear; func F() (g gear) { return }",
	} {
		if leaks := sample(t, declarations).leaks; len(leaks) != 1 || !strings.HasSuffix(strings.ToLower(leaks[0]), ".gear") {
			t.Errorf("%q leaks %q", declarations, leaks)
		}
	}
	if leaks := sample(t, "type S struct{ gear works.Gear }; func (S) turn(works.Gear) {}").leaks; leaks != nil {
		t.Errorf("what is unexported leaks %q", leaks)
	}
}
