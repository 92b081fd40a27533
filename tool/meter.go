package tool

import (
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// The validator keeps an error for every wrong value, copies a value's path each time it looks at one, and
// follows every alternative to its end. Left alone, it can take gigabytes, or double its time with each level.
const (
	baseSteps    = 1_000_000
	stepsPerByte = 4
	pathPerStep  = 256 // bytes of keys that cost as much to copy as a step does
)

// bulk is what makes a value costly to validate.
type bulk struct{ values, depth, path int }

func bulkOf(value any) bulk {
	b := bulk{values: 1}
	add := func(key string, member any) {
		m := bulkOf(member)
		b = bulk{b.values + m.values, max(b.depth, m.depth+1), max(b.path, m.path+len(key))}
	}
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			add(key, member)
		}
	case []any:
		for _, item := range v {
			add("", item)
		}
	}
	return b
}

func (b bulk) stepCost() int { return 1 + b.path/pathPerStep }

// slight values, which nearly all inputs are, need no meter unless the schema has references.
func (b bulk) slight() bool { return b.values <= 256 && b.depth <= 4 && b.path < pathPerStep }

// meter is a compiled schema that counts its steps and drops the errors that nobody would read. It serves one call at a time.
type meter struct {
	schema             *jsonschema.Schema
	limit, cost, steps int
	depth, kept        int
}

// dropped stands for every error past the first few.
var dropped = &jsonschema.ValidationError{Message: "a value does not fit the schema"}

// newMeter takes over a schema, and puts a gate at each place where it goes from a value into a part of it.
func newMeter(schema *jsonschema.Schema, spread map[*jsonschema.Schema]int) *meter {
	m := &meter{schema: schema}
	for s := range spread {
		replace(s.AnyOf, tagsFirst)
		replace(s.OneOf, tagsFirst)
	}
	for s := range spread {
		replaceParts(s, func(part *jsonschema.Schema) *jsonschema.Schema { return custom(gate{m, part, spread[part]}) })
	}
	return m
}

// custom returns a schema whose only keyword is our own code.
func custom(check jsonschema.ExtSchema) *jsonschema.Schema {
	return &jsonschema.Schema{
		MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MinLength: -1, MaxLength: -1,
		Extensions: map[string]jsonschema.ExtSchema{"": check},
	}
}

func (m *meter) validate(in Input, b bulk) error {
	*m = meter{schema: m.schema, limit: baseSteps + stepsPerByte*len(in.raw), cost: b.stepCost()}
	return m.schema.Validate(in.fields)
}

// gate gives the same verdict as its schema, unless the steps run out.
type gate struct {
	meter  *meter
	schema *jsonschema.Schema
	spread int
}

func (g gate) Validate(ctx jsonschema.ValidationContext, value any) error {
	m, keptBefore := g.meter, g.meter.kept
	// The validator copies the way to a value, and to word an error copies that again at each level.
	if m.steps += m.cost + g.spread - 1 + m.depth/3; m.steps > m.limit { // an error would not do: "not" could turn it into a pass
		const format = "checking it against the schema takes more than the limit of %d steps: nest it less deeply, or shorten its keys"
		panic(fmt.Sprintf(format, m.limit))
	}
	m.depth++
	err := ctx.Validate(g.schema, "", value, "")
	m.depth--
	if err == nil {
		m.kept = keptBefore // any errors below were those of alternatives
		return nil
	}
	m.steps += m.depth * m.depth / 4
	if keptBefore >= enoughProblems {
		m.kept = keptBefore
		return dropped
	}
	m.kept += m.cost
	return err
}
