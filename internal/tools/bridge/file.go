package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/spell"
)

// Read reads a .mcp.json. Other agents read the same file, so keys that we do
// not know pass, and an entry that we cannot use costs only itself.
func Read(site launch.Site, f *conf.File) []*Client {
	if n, advice := misplaced(f.Root); n != nil {
		f.Warnings = []conf.Problem{{Origin: n.Origin(), Message: "no server is read from this file: " + advice}}
	}
	var clients []*Client
	passEnv := f.Root.Get("pass_env").Patterns()
	for name, n := range f.Root.Get("mcpServers").Members() {
		s, c := Server{Name: name, PassEnv: passEnv}, (*Client)(nil)
		oauthFault := faultOf(f, name, func() { s.OAuth = readOAuth(n.Get("oauth")) })
		if fault := faultOf(f, name, func() { c = readEntry(site, s, n) }); fault != nil {
			// It keeps its name, so that a global server does not answer in its place.
			c, _ = Check(site, Server{Name: name}, n.Origin())
			c.fault = fault
		}
		c.oauthFault = oauthFault
		c.skipped = c.skipped || string(n.Get("disabled").JSON()) == "true" || string(n.Get("enabled").JSON()) == "false"
		clients = append(clients, c)
	}
	return clients
}

// misplaced finds servers in a file that has no "mcpServers", and says how to mend it.
func misplaced(root *conf.Node) (_ *conf.Node, advice string) {
	for key, n := range root.Members() {
		switch {
		case root.Get("mcpServers") != nil || !n.IsObject():
		case spell.Closest(key, []string{"mcpServers"}) != "":
			return n, `they belong under "mcpServers"`
		case cmp.Or(n.Get("command"), urlOf(n)) != nil:
			return n, fmt.Sprintf(`put "mcpServers" around them, as in {"mcpServers": {%q: {…}}}`, key)
		}
	}
	return nil, ""
}

func urlOf(entry *conf.Node) *conf.Node {
	return cmp.Or(entry.Get("url"), entry.Get("httpUrl"), entry.Get("serverUrl"))
}

// readEntry leaves what is wrong among the file's problems, and may then return nil.
func readEntry(site launch.Site, s Server, n *conf.Node) *Client {
	s.Dir, s.Env = n.Get("cwd").Text(), n.Get("env").TextMap()
	s.URL, s.Headers = urlOf(n).Text(), n.Get("headers").TextMap()
	s.Transport, s.Timeout = n.Get("type").Text(), n.Get("timeout_ms").Millis()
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
	c.choice = choice{
		Include: n.Get("includeTools").Texts(), Exclude: slices.Concat(n.Get("excludeTools").Texts(), n.Get("disabledTools").Texts()),
		NoQuestions: string(n.Get("elicitation").JSON()) == "false", // other agents may have more to say under that key
	}
	c.envFile = n.Get("envFile") != nil
	return c
}

// faultOf takes the problems that read finds in an entry away from the file, and makes one error of them.
// Whoever reports it names the entry.
func faultOf(f *conf.File, name string, read func()) error {
	earlier := len(f.Problems)
	read()
	problems := f.Problems[earlier:]
	if f.Problems = f.Problems[:earlier]; len(problems) == 0 {
		return nil
	}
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

	NoQuestions bool // the server is told that nobody can be asked
}

func (c choice) wants(name string) bool {
	return (c.Include == nil || slices.Contains(c.Include, name)) && !slices.Contains(c.Exclude, name)
}
