package rule

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// This file gives rules the functions on commands.

// commandValue is one of `commands`: to CEL, a list of words.
type commandValue struct {
	traits.Lister
	*command
}

func commandOf(v ref.Val) *command {
	if c, ok := v.(commandValue); ok {
		return c.command
	}
	words, _ := v.ConvertToNative(reflect.TypeFor[[]string]()) // a list that the rule has made
	texts, _ := words.([]string)
	return newCommand(texts, "")
}

// parsed has the patterns of each call to is or runs, under their texts joined by line breaks.
var parsed sync.Map

// withPatterns makes one argument of a call's patterns, which it checks.
func withPatterns(f cel.MacroExprFactory, function string, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	var texts []string
	for _, arg := range args {
		text, ok := arg.AsLiteral().(types.String)
		if !ok {
			return nil, f.NewError(arg.ID(), "a pattern must be written out, in quotes")
		} else if _, err := parsePattern(string(text)); err != nil {
			return nil, f.NewError(arg.ID(), err.Error())
		}
		texts = append(texts, strings.Join(strings.Fields(string(text)), " ")) // a line break in one would make the key ambiguous
	}
	if len(texts) == 0 {
		return nil, f.NewError(target.ID(), `give a pattern, such as "git push --force"`)
	}
	key := strings.Join(texts, "\n")
	all, _ := parsePatterns(texts)
	parsed.Store(key, all)
	return f.NewCall(function, target, f.NewLiteral(types.String(key))), nil
}

func is(c, key ref.Val) ref.Val {
	all, _ := parsed.Load(string(key.(types.String)))
	return types.Bool(all.(patterns).match(commandOf(c)))
}

func runs(commands, key ref.Val) ref.Val {
	for each := commands.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		if is(each.Next(), key) == types.True {
			return types.True
		}
	}
	return types.False
}

func operands(c ref.Val) ref.Val {
	var words []string
	for _, o := range commandOf(c).operands {
		words = append(words, o.text)
	}
	return list(words)
}

func optionValues(c, names ref.Val) ref.Val {
	return list(commandOf(c).values(slices.DeleteFunc(strings.Split(string(names.(types.String)), "|"), isOperand)...))
}

func isOperand(word string) bool { return !isOption(word) }

// notSQL finds strings and comments. A comment has a space on one side of its dashes, unlike the option in --command=SQL.
var notSQL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|"[^"]*"|--\s.*|\s--.*|(?s:/\*.*?\*/)`) })

// statements splits SQL, with its strings emptied and its comments left out.
func statements(sql ref.Val) ref.Val {
	return list(strings.Split(notSQL().ReplaceAllStringFunc(string(sql.(types.String)), func(found string) string {
		if quote := found[:1]; quote == "'" || quote == `"` {
			return quote + quote
		}
		return " "
	}), ";"))
}

func commandFunctions() []cel.EnvOption {
	method := func(name string, args []*cel.Type, result *cel.Type, binding cel.OverloadOpt) cel.EnvOption {
		return cel.Function(name, cel.MemberOverload("command_"+name, args, result, binding))
	}
	return []cel.EnvOption{
		// The @ keeps a rule from calling these but through their macros.
		cel.Macros(
			cel.ReceiverVarArgMacro("is", func(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
				return withPatterns(f, "@is", target, args)
			}),
			cel.GlobalVarArgMacro("runs", func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
				return withPatterns(f, "@runs", f.NewIdent("commands"), args)
			})),
		cel.Function("@is", cel.Overload("command_is", []*cel.Type{texts, cel.StringType}, cel.BoolType, cel.BinaryBinding(is))),
		cel.Function("@runs",
			cel.Overload("runs", []*cel.Type{cel.ListType(texts), cel.StringType}, cel.BoolType, cel.BinaryBinding(runs))),
		method("operands", []*cel.Type{texts}, texts, cel.UnaryBinding(operands)),
		method("option", []*cel.Type{texts, cel.StringType}, texts, cel.BinaryBinding(optionValues)),
		method("statements", []*cel.Type{cel.StringType}, texts, cel.UnaryBinding(statements)),
		method("stdin", []*cel.Type{texts}, cel.StringType, cel.UnaryBinding(func(c ref.Val) ref.Val {
			return types.String(commandOf(c).stdin)
		})),
	}
}
