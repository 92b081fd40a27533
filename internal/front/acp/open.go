package acp

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	sdk "github.com/coder/acp-go-sdk"
)

// opening is the params of session/new, load and resume. The SDK's types silently drop a server that lacks "args" or "env".
type opening struct {
	SessionID  sdk.SessionId
	Cwd        string
	MCPServers []struct {
		Type, Name, Command, URL string
		Args                     []string
		Env, Headers             []pair
	}
}

type pair struct{ Name, Value string }

func (o opening) servers() ([]host.MCPServer, error) {
	var servers []host.MCPServer
	for _, given := range o.MCPServers {
		server := host.MCPServer{Name: given.Name}
		switch stdio := given.Type == "" || given.Type == "stdio"; {
		case stdio && given.Command != "":
			server.Command, server.Env = append([]string{given.Command}, given.Args...), mapOf(given.Env)
		case (given.Type == "http" || given.Type == "sse") && given.URL != "":
			server.Transport, server.URL, server.Headers = given.Type, given.URL, mapOf(given.Headers)
		default:
			return nil, errorf(invalidParams, `the MCP server %.80q needs a "command", or a "url" and the "type" http or sse`, given.Name)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func mapOf(pairs []pair) map[string]string {
	m := map[string]string{}
	for _, p := range pairs {
		m[p.Name] = p.Value
	}
	return m
}

func (s *server) rootOf(cwd string) (string, error) {
	if !filepath.IsAbs(cwd) {
		return "", errorf(invalidParams, "cwd must be an absolute path, and is %.200q", cwd)
	}
	root, err := s.Root(cwd)
	if err != nil {
		return "", errorf(invalidParams, "%v", err)
	}
	return root, nil
}

// open makes a session with a workspace of its own. Without an id, its conversation is new.
// unstored, if it is not nil, is a conversation that has had no prompt, and is stored now to keep its id.
func (s *server) open(ctx context.Context, o opening, unstored *agent.Conversation) (*session, error) {
	root, err := s.rootOf(o.Cwd)
	if err != nil {
		return nil, err
	}
	if unstored != nil && unstored.Workspace != root {
		return nil, &agent.ElsewhereError{ID: unstored.ID, Workspace: unstored.Workspace}
	}
	servers, err := o.servers()
	if err != nil {
		return nil, err
	}
	w, err := s.Open(ctx, root, servers)
	if err != nil {
		return nil, err
	}
	n := &session{server: s, workspace: w, closed: make(chan struct{})}
	n.mode.Store(&modes[0])
	options := host.RunOptions{Budget: s.Budget, Approver: n.approve, Offers: n.offers, Confirm: n.confirms}
	if unstored != nil {
		err = s.Store.Create(ctx, *unstored)
	}
	if o.SessionID == "" {
		n.conversation, err = w.Prepare(options)
	} else if err == nil {
		n.conversation, err = w.Resume(ctx, string(o.SessionID), options)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	n.id = sdk.SessionId(n.conversation.ID())
	return n, nil
}
