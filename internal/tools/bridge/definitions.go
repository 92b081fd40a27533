package bridge

import (
	"encoding/json"
	"errors"
	"fmt"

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
	r.spec = tool.Spec{Name: nameOf(c.prefix, d.Name), Description: d.Description, SideEffect: tool.External, MCP: rawjson.Must(d.extras)}
	warnings, err := r.takeInput(d.InputSchema)
	if err != nil {
		return r, err
	}
	for _, warning := range append(warnings, r.takeOutput(d.OutputSchema)...) {
		c.site.Log.Warn(fmt.Sprintf("%s: %s", c.Program(), warning))
	}
	return r, nil
}

// extras are the members of a definition that are only passed on.
type extras struct {
	Title       json.RawMessage `json:"title,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
	Icons       json.RawMessage `json:"icons,omitempty"`
	Meta        json.RawMessage `json:"_meta,omitempty"`
}
