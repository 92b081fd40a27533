package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/hashicorp/go-hclog"
)

// toolsOf makes tools of the definitions that a server has listed, and logs those that it leaves out.
func (c *Client) toolsOf(definitions []json.RawMessage) (tools []*remote) {
	listed := map[string]bool{}
	for _, definition := range definitions {
		r, err := c.newRemote(definition)
		if err == nil && listed[r.spec.Name] {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			c.site.Log.Log(levelOf(err), fmt.Sprintf("%s: the tool %.80q is left out: %v", c.Program(), r.name, err))
			continue
		}
		tools, listed[r.spec.Name] = append(tools, r), true
	}
	return tools
}

var (
	errUnwanted = errors.New("the server's entry turns it off")
	errTask     = errors.New("it runs only as a task, and tasks are not bridged")
)

// levelOf keeps what is nobody's mistake out of the warnings, which show on every start.
func levelOf(err error) hclog.Level {
	if errors.Is(err, errUnwanted) || errors.Is(err, errTask) {
		return hclog.Debug
	}
	return hclog.Warn
}

func (c *Client) newRemote(definition json.RawMessage) (*remote, error) {
	var d struct {
		Name         string          `json:"name"`
		Description  string          `json:"description"`
		InputSchema  json.RawMessage `json:"inputSchema"`
		OutputSchema json.RawMessage `json:"outputSchema"`
		Execution    struct {
			TaskSupport string `json:"taskSupport"`
		} `json:"execution"`
		extras
	}
	err := json.Unmarshal(definition, &d)
	r := &remote{client: c, name: d.Name}
	switch {
	case err != nil || d.Name == "":
		return r, errors.New("its definition is malformed")
	case !c.choice.wants(d.Name):
		return r, errUnwanted
	case d.Execution.TaskSupport == "required":
		return r, errTask
	}
	// A server's own word that it only reads is no reason to believe it.
	r.spec = tool.Spec{
		Name: nameOf(c.prefix, d.Name), Description: d.Description, SideEffect: tool.External,
		InputSchema: rawjson.ObjectSchema(d.InputSchema), MCP: rawjson.Must(d.extras),
	}
	// Clients refuse a whole list over one schema that they cannot read, which would cost every other tool too.
	if _, err := compileMost(d.OutputSchema); err == nil {
		r.spec.OutputSchema = d.OutputSchema
	}
	if r.schema, err = tool.CompileSchema(r.spec.InputSchema); err == nil {
		return r, nil
	}
	warning := fmt.Sprintf("%s: the input of %.80q is checked only in part: %v", c.Program(), r.name, err)
	if r.schema, err = compileMost(r.spec.InputSchema); err != nil {
		r.schema, err = compileOutline(r.spec.InputSchema)
	}
	if err == nil {
		c.site.Log.Warn(warning)
	}
	return r, err
}

// extras are the members of a definition that are only passed on.
type extras struct {
	Title       json.RawMessage `json:"title,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
	Icons       json.RawMessage `json:"icons,omitempty"`
	Meta        json.RawMessage `json:"_meta,omitempty"`
}

// compileMost compiles a schema without the patterns that RE2 cannot express.
func compileMost(schema json.RawMessage) (*tool.Schema, error) {
	_, value, err := rawjson.Parse(schema)
	if err != nil {
		return nil, err
	}
	dropForeignPatterns(value)
	return tool.CompileSchema(rawjson.Must(value))
}

func dropForeignPatterns(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropForeignPatterns(item)
		}
	case map[string]any:
		if pattern, ok := value["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(value, "pattern")
			}
		}
		for _, member := range value {
			dropForeignPatterns(member)
		}
	}
}

// compileOutline keeps only which properties are required, provided that the schema has the shape that every client expects.
func compileOutline(schema json.RawMessage) (*tool.Schema, error) {
	var outline struct {
		Type       string              `json:"type"`
		Properties map[string]struct{} `json:"properties,omitempty"`
		Required   []string            `json:"required,omitempty"`
	}
	if err := json.Unmarshal(schema, &outline); err != nil {
		return nil, errors.New("its input schema is malformed")
	}
	return tool.CompileSchema(rawjson.Must(outline))
}
