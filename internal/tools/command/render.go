package command

import (
	"encoding/json"
	"strings"

	"github.com/basisd/basisd/tool"
)

// render builds the arguments. Only the manifest's own text goes through
// expand: a value from the input is never split or scanned.
func (l line) render(in tool.Input, expand func(string) string) ([]string, error) {
	r := renderer{line: l, expand: expand}
	for _, w := range l.words {
		if condition := in.Fields()[w.onlyIf]; w.onlyIf != "" && (condition == nil || condition == false) {
			continue
		}
		values := make([]any, len(w.names))
		for i, name := range w.names {
			values[i] = in.Fields()[name]
		}
		if items, isArray := firstOf(values).([]any); isArray && w.standsAlone() {
			for _, item := range items {
				r.add(w, []any{item})
			}
		} else {
			r.add(w, values)
		}
	}
	if r.problem != nil {
		return nil, &tool.InputError{Problems: []tool.Problem{*r.problem}}
	}
	return r.argv, nil
}

func firstOf(values []any) any {
	if len(values) == 0 {
		return nil
	}
	return values[0]
}

type renderer struct {
	line
	expand       func(string) string
	argv         []string
	optionsEnded bool // by a literal "--"
	problem      *tool.Problem
}

func (r *renderer) add(w word, values []any) {
	start := r.expand(w.texts[0])
	arg := start
	for i, value := range values {
		text := argument(value)
		if value == nil || strings.ContainsRune(text, 0) {
			r.refuse(w.names[i], "null and the NUL character cannot go into a command's argument")
		}
		arg += text + r.expand(w.texts[i+1])
	}
	r.argv = append(r.argv, arg)

	if len(values) == 0 {
		r.optionsEnded = r.optionsEnded || w.texts[0] == "--"
		return
	}
	_, isNumber := values[0].(json.Number)
	intended := isNumber || r.used[w.names[0]].closedSet && values[0] != ""
	if start == "" && strings.HasPrefix(arg, "-") && !intended && !r.optionsEnded {
		r.refuse(w.names[0], `must not start an argument with "-": the program would take it for an option (for a file, write ./-name)`)
	}
}

func (r *renderer) refuse(name, message string) {
	r.problem = &tool.Problem{Path: []string{name}, Message: message}
}
