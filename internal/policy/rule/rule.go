// Package rule compiles and evaluates the CEL conditions of a hooks file.
package rule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/basisd/basisd/internal/text/spell"
)

// costLimit ends a rule that would take long: roughly, a count of its steps.
// One search of an output counts a step for every few bytes, so a rule that reads it gets more.
const costLimit, outputCostLimit = 1_000_000, 100_000_000

var texts = cel.ListType(cel.StringType)

var variables = map[string]*cel.Type{
	"kind": cel.StringType, "commands": cel.ListType(texts), "reads": texts, "writes": texts, "removes": texts, "opaque": cel.BoolType,
	"tool": cel.StringType, "input": cel.MapType(cel.StringType, cel.DynType), "workspace": cel.StringType, "agent": cel.StringType,
	"hosts": texts, "env": texts, "basisd_folders": texts, "output": cel.StringType, "is_error": cel.BoolType,
	"marks": texts, "repeats": cel.IntType, "plain": cel.BoolType,
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	paths := slices.Concat(
		pathFunction("glob", glob), pathFunction("within", within), pathTest("scratch", isScratch), pathTest("present", isPresent))
	options := slices.Concat(paths, commandFunctions(), []cel.EnvOption{
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()),
	})
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	return cel.NewEnv(options...)
})

// Rule is a compiled condition.
type Rule struct {
	Text        string
	NeedsResult bool // it reads output or is_error
	NeedsState  bool // it reads marks or repeats

	limit   uint64
	metered func() (cel.Program, error)
	// Counting steps takes longer than the steps do. free does not count: it is for
	// small facts, and is nil unless no small facts could take the rule past the limit.
	free cel.Program
}

// Compile compiles a condition. Its error is one line, which says where in the text the mistake is.
func Compile(text string) (*Rule, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, explain(issues.Errors()[0], strings.Contains(strings.TrimSpace(text), "\n"))
	}
	if t := checked.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it must come to true or false, but its value is a %s", t)
	}
	if err := checkGrowth(checked); err != nil {
		return nil, err
	}
	optimize := cel.EvalOptions(cel.OptOptimize)
	r := &Rule{Text: text, limit: costLimit}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		switch reference.Name {
		case "output":
			r.NeedsResult, r.limit = true, outputCostLimit
		case "is_error":
			r.NeedsResult = true
		case "marks", "repeats":
			r.NeedsState = true
		}
	}
	r.metered = sync.OnceValues(func() (cel.Program, error) { return env.Program(checked, optimize, cel.CostLimit(r.limit)) })
	if worst, err := env.EstimateCost(checked, smallSizes{}); err == nil && worst.Max <= costLimit {
		r.free, err = env.Program(checked, optimize)
		return r, err
	}
	_, err = r.metered()
	return r, err
}

// checkGrowth refuses the calls that could multiply two inputs' sizes, since a call's cost is counted only once it has been made.
func checkGrowth(checked *cel.Ast) error {
	const longest = 16
	for name, position := range map[string]int{"replace": 1, "join": 0} {
		for _, call := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.FunctionMatcher(name)) {
			args := call.AsCall().Args()
			if len(args) <= position {
				continue
			}
			if text, ok := args[position].AsLiteral().(types.String); !ok || len(text) > longest {
				return fmt.Errorf("the text that %s puts in must be a literal of at most %d bytes", name, longest)
			}
		}
	}
	return nil
}

func explain(e *cel.Error, manyLines bool) error {
	where := fmt.Sprintf("column %d", e.Location.Column()+1)
	if manyLines {
		where = fmt.Sprintf("its line %d, %s", e.Location.Line(), where)
	}
	message := e.Message
	if rest, ok := strings.CutPrefix(message, "undeclared reference to '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		known := append(slices.Sorted(maps.Keys(variables)),
			"contains", "startsWith", "endsWith", "matches", "glob", "within", "scratch", "present", "exists", "all", "size",
			"runs", "is", "operands", "option", "stdin", "statements")
		message = fmt.Sprintf("there is no %q; %s", name, spell.Hint(name, known))
	}
	return fmt.Errorf("at %s: %.300s", where, message)
}

// Holds evaluates the condition.
func (r *Rule) Holds(facts *Facts) (_ bool, err error) {
	program := r.free
	if program == nil || !facts.small() {
		if program, err = r.metered(); err != nil {
			return false, err
		}
	}
	value, _, err := program.Eval(facts)
	if err != nil {
		if key, missing := strings.CutPrefix(err.Error(), "no such key: "); missing {
			return false, fmt.Errorf("the input has no %.64q: test for it first, with has(input.NAME)", key)
		}
		if stop, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && stop.Cause == interpreter.CostLimitExceeded {
			return false, fmt.Errorf("cost limit exceeded: it takes more than %d steps on this call, so simplify it or send less",
				r.limit)
		}
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("its condition came to something other than true or false")
	}
	return holds, nil
}
