// Command outline is a plugin that lists what a Go package declares, so that
// an agent can find its way without reading whole files. It shows structured
// output, progress and cancellation.
package main

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/plugins/sdk"
)

func main() {
	sdk.Serve(sdk.Func("go_outline", "List the functions and types of a Go package, with their lines.", outline))
}

type input struct {
	Dir   string `json:"dir" jsonschema:"The package's folder, from the workspace root."`
	Tests bool   `json:"tests,omitempty" jsonschema:"Include test files."`
}

type output struct {
	Symbols []symbol `json:"symbols"`
}

type symbol struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	At   string `json:"at"`
}

func outline(ctx context.Context, call sdk.Call, in input) (output, error) {
	root, err := os.OpenRoot(call.Workspace) // no path, and no link, leads out of it
	if err != nil {
		return output{}, err
	}
	defer root.Close()
	dir := path.Clean(in.Dir)
	files, err := fs.ReadDir(root.FS(), dir)
	if err != nil {
		return output{}, fmt.Errorf("%s is not a folder of the workspace: %w", in.Dir, err)
	}
	files = slices.DeleteFunc(files, func(f fs.DirEntry) bool {
		return !f.Type().IsRegular() || path.Ext(f.Name()) != ".go" || !in.Tests && strings.HasSuffix(f.Name(), "_test.go")
	})

	out := output{Symbols: []symbol{}}
	for i, f := range files {
		if err := ctx.Err(); err != nil {
			return output{}, err
		}
		name := path.Join(dir, f.Name())
		source, err := root.ReadFile(name)
		if err != nil {
			return output{}, err
		}
		symbols, err := symbolsOf(name, source)
		if err != nil {
			return output{}, err
		}
		out.Symbols = append(out.Symbols, symbols...)
		call.Progress(float64(i+1), float64(len(files)), name)
	}
	return out, nil
}

func symbolsOf(name string, source []byte) ([]symbol, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var symbols []symbol
	add := func(kind, symbolName string, at token.Pos) {
		symbols = append(symbols, symbol{symbolName, kind, fmt.Sprintf("%s:%d", name, positions.Position(at).Line)})
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.TypeSpec:
			add("type", n.Name.Name, n.Pos())
		case *ast.FuncDecl:
			if n.Recv.NumFields() == 0 {
				add("func", n.Name.Name, n.Pos())
			} else {
				add("method", fmt.Sprintf("(%s).%s", types.ExprString(n.Recv.List[0].Type), n.Name.Name), n.Pos())
			}
		case *ast.File, *ast.GenDecl:
			return true
		}
		return false
	})
	return symbols, nil
}
