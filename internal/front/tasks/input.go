package tasks

import "regexp"

// param is a value that a task takes on its command line.
type param struct {
	name     string
	prefix   string // of its argument; without one, it is known by its position
	many     bool
	optional bool
	fallback *string // its default, if that is plain text
	choices  []string
	pasted   bool // the task puts it into shell text as it is
}

// plainValue keeps a value that is pasted into a script from running a command of its own, which no hook would see.
var plainValue = regexp.MustCompile(`^[^;&|<>(){}$\x60\x22\x27\\\r\n]*$`)

type schema struct {
	Type       string              `json:"type"`
	Items      *schema             `json:"items,omitempty"`
	MinItems   int                 `json:"minItems,omitempty"`
	Enum       []string            `json:"enum,omitempty"`
	Pattern    string              `json:"pattern,omitempty"`
	Default    *string             `json:"default,omitempty"`
	Properties map[string]schema   `json:"properties,omitempty"`
	Required   []string            `json:"required,omitempty"`
	Dependent  map[string][]string `json:"dependentRequired,omitempty"`
	Additional *bool               `json:"additionalProperties,omitempty"`
}

type group struct {
	If   string   `json:"if"`
	Args []string `json:"args"`
}

// inputOf returns the schema of a task's input, and the arguments that pass it on.
func inputOf(params []param) (input schema, args []any) {
	input = schema{Type: "object", Properties: map[string]schema{}, Dependent: map[string][]string{}, Additional: new(false)}
	gap := "" // the last argument that may be left out: any after it would then take its place
	for _, p := range params {
		property, word := p.schema(), p.prefix+"{{input."+p.name+"}}"
		switch {
		case !p.optional:
			input.Required, args = append(input.Required, p.name), append(args, word)
		case p.fallback != nil && gap == "" && !p.many:
			property.Default, args = p.fallback, append(args, word)
		default:
			if gap != "" {
				input.Dependent[p.name] = []string{gap}
			}
			gap, args = p.name, append(args, group{p.name, []string{word}})
		}
		input.Properties[p.name] = property
	}
	return input, args
}

func (p param) schema() schema {
	s := schema{Type: "string", Enum: p.choices}
	if p.pasted && p.choices == nil {
		s.Pattern = plainValue.String()
	}
	switch {
	case p.many && p.optional:
		return schema{Type: "array", Items: &s}
	case p.many:
		return schema{Type: "array", Items: &s, MinItems: 1}
	}
	return s
}
