package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/text/spell"
)

// Warnings says what may not work as its author means it to.
func (c *Tool) Warnings() []error {
	if c.request != nil {
		return slices.Concat(c.cautions(), c.requestCautions())
	}
	return append(c.cautions(), c.site.Probe(c.program))
}

// cautions reports what is valid in the declaration, but unsafe or unlikely to be meant.
func (c *Tool) cautions() []error {
	_, schema, _ := rawjson.Parse(c.spec.InputSchema)
	cautions := strayKeywords("input_schema", members(schema))
	argv := c.program.Argv
	for i := 1; i < len(argv); i++ {
		isShell := slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(argv[0]))
		isScript := isShell && strings.HasPrefix(argv[i-1], "-") && strings.HasSuffix(argv[i-1], "c")
		mistyped := c.mistyped(argv[i])
		switch {
		case isScript && placeholder.MatchString(argv[i]):
			const asCode = `the shell will run the input as code: pass it as an argument, as in [sh, -c, 'echo "$1"', sh, "{{input.NAME}}"]`
			cautions = append(cautions, errors.New(asCode))
		case mistyped != nil:
			cautions = append(cautions, mistyped)
		case slices.Contains([]string{"|", "&&", "||", ">", ">>", "2>&1"}, argv[i]):
			const noShell = "%s is passed as an argument, since there is no shell: use a script, or [sh, -c, …]"
			cautions = append(cautions, fmt.Errorf(noShell, argv[i]))
		}
	}
	return cautions
}

func (c *Tool) requestCautions() (cautions []error) {
	v := c.site.Vars(c.program)
	for _, f := range c.request.fields() {
		v.Expand(f.text)
		cautions = append(cautions, c.mistyped(f.text))
	}
	if c.request.Method == "" && c.request.body != nil {
		cautions = append(cautions, errors.New("the body is sent with GET, and most servers ignore it: set the method"))
	}
	return append(cautions, cmp.Or(v.Err(), c.site.Probe(c.program)))
}

// mistyped finds what looks like a placeholder for one of the properties, and is not one.
func (c *Tool) mistyped(text string) error {
	near := nearPlaceholder.FindStringSubmatch(placeholder.ReplaceAllString(text, ""))
	if near == nil {
		return nil
	}
	if _, known := c.inputs.known[near[1]+near[2]]; !known {
		return nil
	}
	return fmt.Errorf("%s is passed as plain text: did you mean {{input.%s}}?", near[0], near[1]+near[2])
}

var nearPlaceholder = regexp.MustCompile(`\{\{\s*(?:\.?[iI]nputs?\.|args\.)?(\w+)\s*\}\}|\$?\{inputs?\.(\w+)\}`)

var keywords = strings.Fields(`type properties required additionalProperties items enum const default description title
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems maxItems
	uniqueItems prefixItems additionalItems contains minContains maxContains minProperties maxProperties patternProperties
	propertyNames dependencies dependentRequired dependentSchemas unevaluatedItems unevaluatedProperties allOf anyOf oneOf
	not if then else definitions examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema id`)

// strayKeywords finds keys that JSON Schema ignores, so that a constraint with a typo constrains nothing.
func strayKeywords(at string, schema map[string]any) (cautions []error) {
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		switch {
		case key == "properties" || key == "$defs":
			for _, name := range slices.Sorted(maps.Keys(members(schema[key]))) {
				cautions = append(cautions, strayKeywords(at+"."+key+"."+name, members(members(schema[key])[name]))...)
			}
		case key == "items":
			cautions = append(cautions, strayKeywords(at+".items", members(schema[key]))...)
		case slices.Contains(keywords, key) || strings.HasPrefix(key, "$") || strings.HasPrefix(key, "x-"):
		case members(schema[key])["type"] != nil:
			cautions = append(cautions, fmt.Errorf(`%s.%s is ignored: put it under "properties"`, at, key))
		case spell.Closest(key, keywords) != "":
			cautions = append(cautions, fmt.Errorf("%s.%s is ignored; %s", at, key, spell.Hint(key, keywords)))
		}
	}
	return cautions
}
