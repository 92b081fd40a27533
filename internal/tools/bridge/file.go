package bridge

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/spell"
)

// Read reads a .mcp.json. Other agents read the same file, so keys that we do
// not know pass, and an entry that we cannot use costs only itself.
func Read(site launch.Site, f *conf.File) []*Client {
	for key, n := range f.Root.Members() {
		if f.Root.Get("mcpServers") == nil && n.IsObject() && spell.Closest(key, []string{"mcpServers"}) != "" {
			site.Log.Warn(n.Origin().String() + `: no server is read from this file: they belong under "mcpServers"`)
		}
	}
	var clients []*Client
	passEnv := f.Root.Get("pass_env").Patterns()
	for name, n := range f.Root.Get("mcpServers").Members() {
		earlier := len(f.Problems)
		c := readEntry(site, name, n, passEnv)
		if own := f.Problems[earlier:]; len(own) > 0 {
			// It keeps its name, so that a global server does not answer in its place.
			c, _ = Check(site, Server{Name: name}, n.Origin())
			c.fault = faultOf(name, own)
		}
		c.skipped = c.skipped || string(n.Get("disabled").JSON()) == "true" || string(n.Get("enabled").JSON()) == "false"
		clients, f.Problems = append(clients, c), f.Problems[:earlier]
	}
	return clients
}

// readEntry leaves what is wrong among the file's problems, and may then return nil.
func readEntry(site launch.Site, name string, n *conf.Node, passEnv []string) *Client {
	s := Server{
		Name:      name,
		Dir:       n.Get("cwd").Text(),
		Env:       n.Get("env").TextMap(),
		PassEnv:   passEnv,
		URL:       cmp.Or(n.Get("url"), n.Get("httpUrl"), n.Get("serverUrl")).Text(),
		Headers:   n.Get("headers").TextMap(),
		Transport: n.Get("type").Text(),
		Timeout:   n.Get("timeout_ms").Millis(),
	}
	switch command := n.Get("command"); {
	case command.IsList():
		command.Errorf(argsAdvice)
		return nil
	case command.Text() != "":
		s.Command = append([]string{command.Text()}, n.Get("args").Texts()...)
	case s.URL == "":
		cmp.Or(command, n).Errorf(`a server needs a "command", with its "args", or a "url"`)
		return nil
	}
	_, _ = n.Get("disabled").Bool(), n.Get("enabled").Bool() // a switch that cannot be read may mean off
	c, faults := Check(site, s, n.Origin())
	faults.Report(n)
	c.choice = choice{n.Get("includeTools").Texts(), slices.Concat(n.Get("excludeTools").Texts(), n.Get("disabledTools").Texts())}
	c.envFile = n.Get("envFile") != nil
	return c
}

// faultOf makes one error of an entry's problems. Whoever reports it names the entry.
func faultOf(name string, problems []conf.Problem) error {
	messages := make([]string, len(problems))
	for i, p := range problems {
		messages[i] = strings.TrimLeft(strings.TrimPrefix(p.Message, "mcpServers."+name), ".: ")
	}
	return errors.New(strings.Join(messages, "; "))
}

// choice is which of a server's tools the user wants, by the server's own names for them.
type choice struct {
	Include []string // all, if nil
	Exclude []string
}

func (c choice) wants(name string) bool {
	return (c.Include == nil || slices.Contains(c.Include, name)) && !slices.Contains(c.Exclude, name)
}
