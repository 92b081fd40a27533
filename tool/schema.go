package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

const (
	schemaURL       = "mem://tool/input_schema"
	enoughProblems  = 100     // of a million wrong items, nobody reads the rest
	maxSchemaValues = 100_000 // a schema is itself validated, where no meter can be fitted
	defaultDraft    = `"https://json-schema.org/draft/2020-12/schema"`
)

// Schema is a compiled input schema.
type Schema struct {
	compiled   *jsonschema.Schema
	properties []string
	refers     bool
	meters     sync.Pool // of *meter
}

// SchemaError says what is wrong with a schema.
type SchemaError struct {
	Problems []Problem
}

func (e *SchemaError) Error() string { return "invalid schema: " + join(e.Problems, "; ") }

// CompileSchema compiles a JSON Schema for an object: draft 2020-12, or the
// draft it names. It never loads a $ref. The error is a [*SchemaError].
func CompileSchema(schema json.RawMessage) (*Schema, error) {
	s, err := compile(schema)
	if err != nil {
		return nil, &SchemaError{problemsOf(err, nil)}
	}
	return s, nil
}

func compile(schema json.RawMessage) (_ *Schema, err error) {
	defer catch(&err)
	raw, value, err := rawjson.Parse(schema)
	if err != nil {
		return nil, err
	}
	top, _ := value.(map[string]any)
	if top["type"] != "object" {
		return nil, errors.New(`its "type" must be "object": a tool's input is always one`)
	}
	if b := bulkOf(top); b.values*b.stepCost() > maxSchemaValues {
		return nil, fmt.Errorf("it has more than the limit of %d values, or very long keys: make it smaller", maxSchemaValues)
	}
	// Unless a draft is named, the library asserts "format", which 2020-12 does not.
	if _, named := top["$schema"]; !named {
		raw = rawjson.With(raw, "$schema", json.RawMessage(defaultDraft))
	}
	compiled, found, err := load(raw)
	if err != nil {
		return nil, err
	}
	s := &Schema{compiled: compiled, properties: slices.Sorted(maps.Keys(compiled.Properties)), refers: found.refers}
	s.meters.New = func() any {
		again, found, _ := load(raw) // it has compiled once
		return newMeter(again, found.spread)
	}
	return s, nil
}

func load(raw json.RawMessage) (*jsonschema.Schema, survey, error) {
	c := jsonschema.NewCompiler()
	c.LoadURL = func(ref string) (io.ReadCloser, error) {
		return nil, outside(strings.TrimPrefix(ref, "mem://tool/"))
	}
	if err := c.AddResource(schemaURL, bytes.NewReader(raw)); err != nil {
		return nil, survey{}, err
	}
	compiled, err := c.Compile(schemaURL)
	if err != nil {
		return nil, survey{}, err
	}
	found := surveyOf(compiled)
	for s := range found.spread {
		if s.Enum != nil && len(s.Enum) == 0 {
			s.Extensions = map[string]jsonschema.ExtSchema{"enum": emptyEnum{}}
		}
	}
	return compiled, found, nil
}

// emptyEnum allows no value. The validator takes an empty list for an absent one, and allows them all.
type emptyEnum struct{}

func (emptyEnum) Validate(ctx jsonschema.ValidationContext, _ any) error {
	return ctx.Error("enum", `no value is allowed, because its "enum" is empty`)
}

func outside(ref string) error {
	return fmt.Errorf("%s is outside the schema and is never loaded: copy it into $defs", ref)
}

// Validate checks an input. The error is an [*InputError].
func (s *Schema) Validate(in Input) error {
	if err := s.validate(in); err != nil {
		return &InputError{problemsOf(err, s.properties)}
	}
	return nil
}

func (s *Schema) validate(in Input) (err error) {
	defer catch(&err)
	b := bulkOf(in.fields)
	if b.slight() && !s.refers {
		return s.compiled.Validate(in.fields)
	}
	m := s.meters.Get().(*meter)
	defer s.meters.Put(m)
	return m.validate(in, b)
}

// catch turns the validator's panics, as on a pattern it cannot compile, into errors.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
}

// problemsOf flattens the validator's tree of errors. known lists the top-level properties.
func problemsOf(err error, known []string) []Problem {
	if e, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		problems := leaves(e, known)
		if len(problems) == 0 {
			return []Problem{{Message: dropped.Message}}
		}
		slices.SortStableFunc(problems, func(a, b Problem) int { return slices.CompareFunc(a.Path, b.Path, compareSteps) })
		return slices.CompactFunc(problems, func(a, b Problem) bool {
			return a.Message == b.Message && slices.Equal(a.Path, b.Path)
		})
	}
	if e, ok := errors.AsType[*jsonschema.SchemaError](err); ok && e.Err != nil {
		err = e.Err
	}
	return []Problem{{Message: strings.NewReplacer("jsonschema: ", "", schemaURL, "").Replace(err.Error())}}
}

// compareSteps puts index 2 before index 10.
func compareSteps(a, b string) int {
	i, _ := strconv.Atoi(a)
	j, _ := strconv.Atoi(b)
	return cmp.Or(cmp.Compare(i, j), cmp.Compare(a, b))
}

func leaves(e *jsonschema.ValidationError, known []string) []Problem {
	path := splitPointer(e.InstanceLocation)
	if len(e.Causes) == 0 {
		return []Problem{{path, reword(e, known)}}
	}
	var problems []Problem
	for _, cause := range e.Causes {
		if len(problems) < enoughProblems && cause != dropped {
			problems = append(problems, leaves(cause, known)...)
		}
	}
	if e.Message != "anyOf failed" && e.Message != "oneOf failed" {
		return problems
	}
	// These are alternatives: mending any one of them is enough.
	for i := range problems {
		problems[i].Path = problems[i].Path[len(path):]
	}
	return []Problem{{path, fmt.Sprintf("%.600s", "fits none of the allowed forms: "+join(problems, ", or "))}}
}

func reword(e *jsonschema.ValidationError, known []string) string {
	if names, ok := strings.CutPrefix(e.Message, "additionalProperties "); ok {
		unknown := strings.Split(strings.TrimSuffix(names, " not allowed"), ", ")
		slices.Sort(unknown)
		message := fmt.Sprintf("unknown property %.200s", strings.Join(unknown, ", "))
		if e.InstanceLocation == "" && len(known) > 0 {
			message += " (the properties are " + strings.Join(known, ", ") + ")"
		}
		return message
	}
	if strings.HasSuffix(e.Message, "is not valid 'regex'") {
		return fmt.Sprintf("%.200s: patterns are RE2, which has no lookahead or backreferences", e.Message)
	}
	return fmt.Sprintf("%.600s", e.Message)
}

func splitPointer(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		if plain, err := url.PathUnescape(step); err == nil {
			step = plain
		}
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}
