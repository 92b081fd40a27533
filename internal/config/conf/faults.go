package conf

import (
	"fmt"
	"slices"
	"strings"
)

// Faults is what is wrong with a declaration, by field. One check thereby
// serves both a file, where faults get lines, and an embedder's values.
type Faults []fault

type fault struct {
	path    []string
	message string
}

// Add records a fault in a field; an empty field stands for the whole declaration.
func (f *Faults) Add(field, format string, args ...any) {
	f.AddAt(strings.Fields(field), format, args...)
}

// AddAt records a fault at a path of keys and indexes.
func (f *Faults) AddAt(path []string, format string, args ...any) {
	*f = append(*f, fault{path, fmt.Sprintf(format, args...)})
}

// OneOf records a fault unless value is empty or one of the choices.
func OneOf[T ~string](f *Faults, field string, value T, choices ...T) {
	if value == "" || slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	f.Add(field, "%.64q is not allowed: use %s", value, strings.Join(names, " or "))
}

// Report records the faults as problems of the file, under the entry n.
func (f Faults) Report(n *Node) {
	for _, fault := range f {
		n.Nearest(fault.path...).Errorf("%s", fault.message)
	}
}

// Problems returns the faults of a supplied declaration, such as `tool "x"`.
func (f Faults) Problems(entry string) []Problem {
	problems := make([]Problem, len(f))
	for i, fault := range f {
		where := strings.TrimSuffix(entry+": "+strings.Join(fault.path, "."), ": ")
		problems[i].Message = where + ": " + fault.message
	}
	return problems
}
