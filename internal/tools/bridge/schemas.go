package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/mend"
	"github.com/basisd/basisd/tool"
)

// takeInput gives the tool an input schema that a model's API will take, and compiles as much of it as can be enforced.
func (r *remote) takeInput(schema json.RawMessage) (warnings []string, err error) {
	if isAbsent(schema) {
		schema = json.RawMessage("{}")
	}
	schema, faults, err := mend.Schema(schema)
	if err != nil {
		return nil, fmt.Errorf("its input schema cannot be used: %w", err)
	} else if len(faults) > 0 {
		warnings = append(warnings, fmt.Sprintf("the input schema of %.80q is mended: %s", r.name, summary(faults)))
	}
	if top, _ := rawjson.Members(schema); slices.Contains(top.Texts("type"), "object") { // MCP has no list of types here
		schema = rawjson.Must(top.With(map[string]any{"type": "object"}))
	}
	r.spec.InputSchema = rawjson.ObjectSchema(schema)
	if r.schema, err = tool.CompileSchema(r.spec.InputSchema); err == nil {
		return warnings, nil
	}
	warnings = append(warnings, fmt.Sprintf("the input of %.80q is checked only in part: %v", r.name, err))
	if r.schema, err = compileOutline(r.spec.InputSchema); err != nil {
		return nil, err
	}
	if most, err := compileMost(r.spec.InputSchema); err == nil {
		r.schema = most
	}
	return warnings, nil
}

// takeOutput keeps an output schema only if it is sound. A client holds results to it, so a wrong guess at a repair would fail good calls.
func (r *remote) takeOutput(schema json.RawMessage) (warnings []string) {
	if isAbsent(schema) {
		return nil
	}
	_, faults, err := mend.Schema(schema)
	if len(faults) > 0 {
		err = errors.New(summary(faults))
	} else if err == nil {
		_, err = compileMost(schema)
	}
	if err != nil {
		return []string{fmt.Sprintf("the output schema of %.80q is left out: %v", r.name, err)}
	}
	r.spec.OutputSchema = schema
	return nil
}

func isAbsent(schema json.RawMessage) bool { return schema == nil || string(schema) == "null" }

// summary joins the first few of a list that a server can make as long as it likes.
func summary(items []string) string {
	const few = 3
	if len(items) > few {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:few], "; "), len(items)-few)
	}
	return strings.Join(items, "; ")
}

// compileMost compiles a schema as that of an object, without the patterns that RE2 cannot express.
func compileMost(schema json.RawMessage) (*tool.Schema, error) {
	_, value, _ := rawjson.Parse(schema)
	top := value.(map[string]any) // mend has refused anything else
	top["type"] = "object"
	dropForeignPatterns(top)
	return tool.CompileSchema(rawjson.Must(top))
}

func dropForeignPatterns(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropForeignPatterns(item)
		}
	case map[string]any:
		if pattern, ok := value["pattern"].(string); ok && isForeign(pattern) {
			delete(value, "pattern")
		}
		if byName, _ := value["patternProperties"].(map[string]any); slices.ContainsFunc(slices.Collect(maps.Keys(byName)), isForeign) {
			// Which properties are additional is then unknown too.
			delete(value, "patternProperties")
			delete(value, "additionalProperties")
			delete(value, "unevaluatedProperties")
		}
		for _, member := range value {
			dropForeignPatterns(member)
		}
	}
}

func isForeign(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err != nil
}

// compileOutline keeps only which properties are required.
func compileOutline(schema json.RawMessage) (*tool.Schema, error) {
	top, _ := rawjson.Members(schema)
	return tool.CompileSchema(rawjson.Must(map[string]any{"type": top["type"], "required": append([]string{}, top.Texts("required")...)}))
}
