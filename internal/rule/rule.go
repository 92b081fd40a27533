// Package rule compiles and evaluates the CEL conditions of a hooks file.
package rule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
	"github.com/basisd/basisd/internal/spell"
)

// costLimit ends a rule that would take long: roughly, a count of its steps.
const costLimit = 1_000_000

var texts = cel.ListType(cel.StringType)

var variables = map[string]*cel.Type{
	"kind": cel.StringType, "commands": cel.ListType(texts), "reads": texts, "writes": texts, "removes": texts, "opaque": cel.BoolType,
	"tool": cel.StringType, "input": cel.MapType(cel.StringType, cel.DynType), "workspace": cel.StringType, "agent": cel.StringType,
	"basisd_folders": texts,
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()),
		pathFunction("glob", glob), pathFunction("within", within),
	}
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	return cel.NewEnv(options...)
})

// Rule is a compiled condition.
type Rule struct{ program cel.Program }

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
	program, err := env.Program(checked, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(100), cel.EvalOptions(cel.OptOptimize))
	return &Rule{program}, err
}

func explain(e *cel.Error, manyLines bool) error {
	where := fmt.Sprintf("column %d", e.Location.Column()+1)
	if manyLines {
		where = fmt.Sprintf("its line %d, %s", e.Location.Line(), where)
	}
	message := e.Message
	if rest, ok := strings.CutPrefix(message, "undeclared reference to '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		known := append(slices.Sorted(maps.Keys(variables)), "contains", "startsWith", "endsWith", "matches", "glob", "within", "exists", "all", "size")
		message = fmt.Sprintf("there is no %q; %s", name, spell.Hint(name, known))
	}
	return fmt.Errorf("at %s: %.300s", where, message)
}

// Holds evaluates the condition.
func (r *Rule) Holds(ctx context.Context, facts *Facts) (bool, error) {
	value, _, err := r.program.ContextEval(ctx, facts)
	if err != nil {
		if key, missing := strings.CutPrefix(err.Error(), "no such key: "); missing {
			return false, fmt.Errorf("the input has no %.64q: test for it first, with has(input.NAME)", key)
		}
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("its condition came to something other than true or false")
	}
	return holds, nil
}
