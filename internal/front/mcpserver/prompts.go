package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// freeText is the one argument of a prompt that names none: all that a user would type after /name.
const freeText = "arguments"

func (s *Server) prompts() []mcp.Prompt {
	listed := []mcp.Prompt{}
	for _, p := range s.workspace.Prompts() {
		prompt := mcp.Prompt{Name: p.Name, Description: p.Description}
		for _, name := range p.Arguments {
			prompt.Arguments = append(prompt.Arguments, mcp.PromptArgument{Name: name})
		}
		if len(p.Arguments) == 0 {
			prompt.Arguments = []mcp.PromptArgument{{Name: freeText, Description: cmp.Or(p.ArgumentHint, "Anything to add.")}}
		}
		listed = append(listed, prompt)
	}
	return listed
}

type promptList struct {
	mcp.CacheableResult
	Prompts []any `json:"prompts"`
}

func (c *conn) listPrompts(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	if err := c.beforeList(ctx, r); err != nil {
		return nil, err
	}
	list := &promptList{Prompts: []any{}}
	for _, p := range c.server.prompts() {
		list.Prompts = append(list.Prompts, p)
	}
	bridged := c.server.hub.Prompts(ctx)
	for _, p := range bridged {
		list.Prompts = append(list.Prompts, p)
	}
	return list, c.afterList(ctx, bridged...)
}

type promptResult struct {
	mcp.Result
	Description string `json:"description,omitempty"`
	Messages    []any  `json:"messages"`
}

func shapePrompt(result tool.Result, err error) (mcp.ResultMetadata, error) {
	if err := readError(result, err); err != nil {
		return nil, err
	}
	description, messages := bridge.MessagesOf(result)
	return &promptResult{mcp.Result{Meta: metaOf(result.Meta)}, description, messages}, nil
}

func (c *conn) getPrompt(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	prompts := c.server.workspace.Prompts()
	i := slices.IndexFunc(prompts, func(p host.Prompt) bool { return p.Name == r.params.Name })
	if call, bridged := bridge.PromptCall(r.params.Name, r.params.Arguments); i < 0 && bridged {
		return c.call(ctx, r, call, shapePrompt)
	} else if i < 0 {
		return nil, fmt.Errorf("unknown prompt %.128q", r.params.Name)
	}
	var given map[string]string
	if r.params.Arguments != nil && json.Unmarshal(r.params.Arguments, &given) != nil {
		return nil, errors.New("a prompt's arguments must be an object of strings")
	}
	arguments, err := typed(prompts[i], given)
	if err = cmp.Or(err, guide.CheckArguments(arguments)); err != nil {
		return nil, err
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(prompts[i].Render(arguments)))
	return mcp.NewGetPromptResult(prompts[i].Description, []mcp.PromptMessage{message}), nil
}

// typed writes a client's arguments as a user would have typed them.
func typed(p host.Prompt, given map[string]string) (string, error) {
	names := p.Arguments
	if len(names) == 0 {
		names = []string{freeText}
	}
	values := make([]string, len(names))
	for name, value := range given {
		i := slices.Index(names, name)
		if i < 0 {
			return "", fmt.Errorf("the prompt %q has no argument %.128q: it takes %s", p.Name, name, strings.Join(names, ", "))
		}
		values[i] = value
	}
	if len(p.Arguments) == 0 {
		return values[0], nil
	}
	for len(values) > 0 && values[len(values)-1] == "" { // or they would be appended, as ""
		values = values[:len(values)-1]
	}
	return guide.Join(values), nil
}
