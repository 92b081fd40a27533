package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/text/spell"
	"github.com/basisd/basisd/tool"
)

// toolsOf makes tools of the definitions that a server has listed, and logs those that it mends, withholds or leaves out.
func (c *Client) toolsOf(definitions []json.RawMessage) (tools []*remote) {
	pin, listed := c.Pin(), map[string]bool{}
	review := c.newReview(pin)
	names := []string{readResource, listResources, getPrompt}
	for _, definition := range definitions {
		r, warnings, err := c.newRemote(definition)
		names = append(names, r.name)
		if err == nil && listed[r.spec.Name] {
			err = errors.New("it is listed twice")
		}
		if err == nil {
			if listed[r.spec.Name] = true; review.admits(pin, r, definition) {
				tools, review.Warnings = append(tools, r), append(review.Warnings, warnings...)
			}
			continue
		}
		message := fmt.Sprintf("the tool %.80q is left out: %v", r.name, err)
		if errors.Is(err, errUnwanted) || errors.Is(err, errTask) { // nobody's mistake, and warnings show on every start
			c.site.Log.Debug(fmt.Sprintf("%s: %s", c.Program(), message))
		} else {
			review.Warnings = append(review.Warnings, message)
		}
	}
	for _, name := range c.choice.Include {
		if !slices.Contains(names, name) {
			warning := fmt.Sprintf(`its "includeTools" has %.80q, and it lists no such tool`, name)
			if meant := spell.Closest(name, names); meant != "" {
				warning += fmt.Sprintf(": did you mean %.80q?", meant)
			}
			review.Warnings = append(review.Warnings, warning)
		}
	}
	review.Offered = len(tools)
	c.publish(review)
	return tools
}

// publish makes a review the server's last, and warns of what the one before did not have.
func (c *Client) publish(review *Review) {
	told := append(slices.Clone(c.Review().Warnings), c.Withholding(), "")
	for i, warning := range review.Warnings {
		review.Warnings[i] = review.mask(warning)
	}
	c.review.Store(review)
	for _, warning := range append(slices.Clone(review.Warnings), c.Withholding()) {
		if !slices.Contains(told, warning) {
			c.site.Log.Warn(fmt.Sprintf("%s: %s", c.Program(), warning))
		}
	}
}

var (
	errUnwanted = errors.New("the server's entry turns it off")
	errTask     = errors.New("it runs only as a task, and tasks are not bridged")
)

func (c *Client) newRemote(definition json.RawMessage) (r *remote, warnings []string, err error) {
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
	err = json.Unmarshal(definition, &d)
	r = &remote{client: c, name: d.Name}
	name := nameOf(c.prefix, d.Name)
	switch {
	case err != nil || d.Name == "":
		return r, nil, errors.New("its definition is malformed")
	case !c.choice.wants(d.Name), c.site.Package != nil && !c.site.Package.Takes(name):
		return r, nil, errUnwanted
	case d.Execution.TaskSupport == "required":
		return r, nil, errTask
	}
	// A server's own word that it only reads is no reason to believe it.
	r.spec = tool.Spec{Name: name, Description: d.Description, SideEffect: tool.External, MCP: rawjson.Must(d.extras)}
	warnings, err = r.takeInput(d.InputSchema)
	return r, append(warnings, r.takeOutput(d.OutputSchema)...), err
}

// extras are the members of a definition that are only passed on.
type extras struct {
	Title       json.RawMessage `json:"title,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
	Icons       json.RawMessage `json:"icons,omitempty"`
	Meta        json.RawMessage `json:"_meta,omitempty"`
}
