package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/run/guide"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// freeText is the one argument of a prompt that names none: all that a user would type after /name.
	freeText = "arguments"
	// wanted is the argument that carries a prompt's name through the door.
	wanted = ""
)

func turnPromptToDoor(_ context.Context, _ any, r *mcp.GetPromptRequest) {
	arguments := map[string]string{}
	maps.Copy(arguments, r.Params.Arguments)
	arguments[wanted] = r.Params.Name
	r.Params.Name, r.Params.Arguments = door, arguments
}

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

// promptsChanged reports whether the list differs from when it was last asked.
func (s *Server) promptsChanged() bool {
	s.announcing.Lock()
	defer s.announcing.Unlock()
	before := s.announced
	s.announced = s.prompts()
	return !reflect.DeepEqual(before, s.announced)
}

func (s *Server) getPrompt(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	name, prompts := r.Params.Arguments[wanted], s.workspace.Prompts()
	delete(r.Params.Arguments, wanted)
	i := slices.IndexFunc(prompts, func(p host.Prompt) bool { return p.Name == name })
	if i < 0 {
		return nil, server.NewHandlerError(invalidParams{fmt.Errorf("unknown prompt %.128q", name)})
	}
	arguments, err := typed(prompts[i], r.Params.Arguments)
	if err = cmp.Or(err, guide.CheckArguments(arguments)); err != nil {
		return nil, server.NewHandlerError(invalidParams{err})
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
