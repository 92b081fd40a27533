package history

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/basisd/basisd/agent/model/internal/wire"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

var (
	combinators  = []string{"allOf", "anyOf", "oneOf"}
	refusedAtTop = append([]string{"not", "enum", "const"}, combinators...)
	propertyName = regexp.MustCompile(`^[\w.-]{1,64}$`)
)

// Offer returns a tool as every provider takes it, since one schema that is refused fails the whole request.
// Such a schema is loosened, and quoted in the description. Calls are still validated against the real one.
func Offer(spec tool.Spec) (description string, schema json.RawMessage) {
	schema, value, err := rawjson.Parse(rawjson.ObjectSchema(spec.InputSchema))
	top := members(schema)
	if err != nil || !portable(top) || refused(value) {
		return spec.Description + "\n\nThe input must match this JSON Schema: " + string(spec.InputSchema), loosen(top)
	}
	if top["properties"] == nil {
		schema = rawjson.With(schema, "properties", json.RawMessage("{}"))
	}
	return spec.Description, schema
}

func portable(top rawjson.Object) bool {
	for name := range members(top["properties"]) {
		if !propertyName.MatchString(name) {
			return false
		}
	}
	return top.Text("type") == "object" && !slices.ContainsFunc(refusedAtTop, top.Has)
}

// refused looks at every depth for an array without items, which OpenAI refuses, and for the forms of old drafts, which Anthropic does.
func refused(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, refused)
	case map[string]any:
		_, tuple := v["items"].([]any)
		flag := func(key string) bool { _, ok := v[key].(bool); return ok }
		types, _ := v["type"].([]any)
		array := v["type"] == "array" || slices.Contains(types, any("array"))
		return tuple || array && v["items"] == nil || flag("required") || flag("exclusiveMinimum") || flag("exclusiveMaximum") ||
			slices.ContainsFunc(slices.Collect(maps.Values(v)), refused)
	}
	return false
}

// loosen keeps the properties of a schema and of its branches, and the definitions that they may refer to.
func loosen(top rawjson.Object) json.RawMessage {
	properties := rawjson.Object{}
	for _, key := range combinators {
		var branches []rawjson.Object
		_ = json.Unmarshal(top[key], &branches) // a branch that is no object has no properties
		for _, branch := range branches {
			for name, schema := range members(branch["properties"]) {
				if earlier := properties[name]; earlier != nil && string(earlier) != string(schema) {
					schema = rawjson.Must(wire.Object{"anyOf": []json.RawMessage{earlier, schema}})
				}
				properties[name] = schema
			}
		}
	}
	maps.Copy(properties, members(top["properties"]))
	maps.DeleteFunc(properties, func(name string, _ json.RawMessage) bool { return !propertyName.MatchString(name) })
	loose := wire.Object{"type": "object", "properties": loosenEach(properties)}
	for _, key := range []string{"$defs", "definitions"} {
		if top.Has(key) {
			loose[key] = loosenEach(members(top[key]))
		}
	}
	return rawjson.Must(loose)
}

// loosenEach cuts each schema that would be refused down to its type.
func loosenEach(schemas rawjson.Object) wire.Object {
	cut := wire.Object{}
	for name, schema := range schemas {
		if _, value, _ := rawjson.Parse(schema); !refused(value) {
			continue
		}
		switch kind := members(schema).Text("type"); kind {
		case "":
			cut[name] = wire.Object{}
		case "array":
			cut[name] = wire.Object{"type": kind, "items": wire.Object{}}
		default:
			cut[name] = wire.Object{"type": kind}
		}
	}
	return schemas.With(cut)
}

func members(object json.RawMessage) (m rawjson.Object) {
	_ = json.Unmarshal(object, &m) // anything else has none
	return m
}
