package tool

import (
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// tagged is an alternative that looks at its constant properties first. The validator would
// go through all the others too, and so multiply the work of a recursive union at each level.
type tagged struct {
	alternative *jsonschema.Schema
	tags        map[string]*jsonschema.Schema
}

// tagsFirst gives the same verdict as an alternative of an anyOf or a oneOf.
func tagsFirst(alternative *jsonschema.Schema) *jsonschema.Schema {
	t := tagged{alternative, map[string]*jsonschema.Schema{}}
	for s, hops := alternative, 0; s != nil && hops < 8; s, hops = s.Ref, hops+1 { // references may go round
		for name, property := range s.Properties {
			if name != "" && len(property.Constant)+len(property.Enum) > 0 { // an empty path would mean the object itself
				t.tags[name] = property
			}
		}
	}
	if len(t.tags) == 0 {
		return alternative
	}
	return custom(t)
}

func (t tagged) Validate(ctx jsonschema.ValidationContext, value any) error {
	object, _ := value.(map[string]any)
	for name, tag := range t.tags {
		if member, given := object[name]; given && isScalar(member) {
			if err := ctx.Validate(tag, "", member, url.PathEscape(pointerStep.Replace(name))); err != nil {
				return err
			}
		}
	}
	return ctx.Validate(t.alternative, "", value, "")
}

var pointerStep = strings.NewReplacer("~", "~0", "/", "~1")

func isScalar(value any) bool {
	_, object := value.(map[string]any)
	_, array := value.([]any)
	return !object && !array
}
