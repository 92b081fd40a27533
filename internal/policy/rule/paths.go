package rule

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/bmatcuk/doublestar/v4"
)

// pathFunction declares path.name(argument). A macro slips the workspace in
// beside them, so that either may be written from the root, from ~ or in full.
func pathFunction(name string, fn func(path, argument, root string) (bool, error)) []cel.EnvOption {
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro(name, 1, func(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
			if literal, ok := args[0].AsLiteral().(types.String); ok {
				if _, err := fn(".", string(literal), "/"); err != nil {
					return nil, f.NewError(args[0].ID(), err.Error())
				}
			}
			return f.NewCall(name, target, args[0], f.NewIdent("workspace")), nil
		})),
		cel.Function(name, cel.Overload("path_"+name, []*cel.Type{cel.StringType, cel.StringType, cel.StringType}, cel.BoolType,
			cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				holds, err := fn(string(args[0].(types.String)), string(args[1].(types.String)), string(args[2].(types.String)))
				if err != nil {
					return types.WrapErr(err)
				}
				return types.Bool(holds)
			}))),
	}
}

// pathTest declares path.name(), in the same way.
func pathTest(name string, fn func(path, root string) bool) []cel.EnvOption {
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro(name, 0, func(f cel.MacroExprFactory, target ast.Expr, _ []ast.Expr) (ast.Expr, *cel.Error) {
			return f.NewCall(name, target, f.NewIdent("workspace")), nil
		})),
		cel.Function(name, cel.Overload("path_"+name, []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType,
			cel.BinaryBinding(func(path, root ref.Val) ref.Val {
				return types.Bool(fn(string(path.(types.String)), string(root.(types.String))))
			}))),
	}
}

// tempFolders are written as an action has them, with their links resolved.
var tempFolders = sync.OnceValue(func() []string {
	own, _ := filepath.EvalSymlinks(os.TempDir())
	return []string{cmp.Or(own, "/tmp"), "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp"}
})

// isScratch reports whether a path is in something of its own in a temporary folder. The workspace and
// the home folder may be there too, as in CI, and what shares a folder with them is not scratch.
func isScratch(name, root string) bool {
	name = absolute(name, root)
	return slices.ContainsFunc(tempFolders(), func(temp string) bool {
		rest, inside := strings.CutPrefix(name, temp+"/")
		first, _, _ := strings.Cut(strings.TrimPrefix(rest, "**/"), "/")
		holds := func(dir string) bool { return dir == temp || strings.HasPrefix(dir+"/", temp+"/"+first+"/") }
		return inside && strings.Trim(first, "*.?") != "" && !holds(root) && !holds(home())
	})
}

// isPresent looks only inside the workspace, since that may be a private copy, whose hooks must learn nothing of the rest.
func isPresent(name, root string) bool {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return false
	}
	defer dir.Close()
	name, _ = filepath.Rel(root, absolute(name, root))
	_, err = dir.Lstat(name)
	return err == nil
}

var home = sync.OnceValue(func() string {
	dir, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	return dir
})

func absolute(name, root string) string {
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return path.Join("/", home(), name[1:])
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(root, name)
}

// within reports whether name is dir or lies under it.
func within(name, dir, root string) (bool, error) {
	return strings.HasPrefix(absolute(name, root)+"/", strings.TrimSuffix(absolute(dir, root), "/")+"/"), nil
}

func glob(name, pattern, root string) (bool, error) {
	if !doublestar.ValidatePattern(pattern) {
		return false, fmt.Errorf("%.80q is not a valid glob", pattern)
	}
	// The matcher tries every combination of alternatives, at no cost that CEL could count.
	if strings.Count(pattern, "{") > 3 || strings.Count(pattern, ",") > 64 || strings.Count(pattern, "**") > 6 {
		return false, errors.New("the glob is too involved: the limits are three {…} groups, 64 commas and six **")
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasPrefix(pattern, "~/") || path.IsAbs(pattern) {
		return doublestar.MatchUnvalidated(absolute(pattern, root), absolute(name, root)), nil
	}
	name = strings.TrimPrefix(absolute(name, root), root+"/")
	if name == root {
		name = "."
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), name), nil
}
