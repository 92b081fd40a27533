// Package declared makes tools of commands: a manifest gives a name, a schema
// and a command line, and each call runs that command with the input on stdin.
//
// Embedders fill in [Tool] and pass it to a workspace builder. The functions
// that take types from internal packages are for package host.
package declared

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/tool"
)

const defaultTimeout = 2 * time.Minute

// Tool declares a command as a tool. It mirrors an entry of tools.json, except
// that ${VAR} is expanded only in entries that come from a file.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // any object, if empty
	Command     []Args
	Dir         string // relative to the workspace root
	Env         map[string]string
	PassEnv     []string      // names or globs of the host's variables to pass on
	Timeout     time.Duration // two minutes, if zero
	SideEffect  tool.SideEffect
}

// Args is a stretch of a command line. Its words may hold {{input.NAME}}.
type Args struct {
	If    string // a property; the words are left out when it is absent or false
	Words []string
}

// Words returns a command line that has no optional part.
func Words(words ...string) []Args { return []Args{{Words: words}} }

// Read reads a manifest. What is wrong with it is left in f.Problems.
func Read(site launch.Site, f *conf.File) []*Command {
	var commands []*Command
	section, passEnv := f.Section("tools")
	for name, n := range section.Members() {
		if n.Object("description", "input_schema", "command", "cwd", "env", "timeout_ms", "side_effect") == nil {
			continue
		}
		c, faults := Check(site, Tool{
			Name:        name,
			Description: n.Get("description").Text(),
			InputSchema: n.Get("input_schema").JSON(),
			Command:     readCommand(n.Get("command")),
			Dir:         n.Get("cwd").Text(),
			Env:         n.Get("env").TextMap(),
			PassEnv:     passEnv,
			Timeout:     n.Get("timeout_ms").Millis(),
			SideEffect:  tool.SideEffect(n.Get("side_effect").Text()),
		}, n.Origin())
		faults.Report(n)
		commands = append(commands, c)
	}
	return commands
}

func readCommand(n *conf.Node) []Args {
	if !n.IsList() {
		return Words(launch.ReadCommand(n)...)
	}
	var command []Args
	for _, item := range n.Items() {
		if !item.IsObject() {
			command = append(command, Args{Words: []string{item.Text()}})
			continue
		}
		item.Object("if", "args")
		group := Args{If: item.Get("if").Text(), Words: item.Get("args").Texts()}
		if group.If == "" || len(group.Words) == 0 {
			item.Errorf(`a group needs "if", a property's name, and "args", the words to add when it is given`)
		}
		command = append(command, group)
	}
	return command
}

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, t Tool, origin conf.Origin) (*Command, conf.Faults) {
	var faults conf.Faults
	if err := tool.CheckName(t.Name); err != nil {
		faults.Add("", "%v", err)
	}
	if strings.TrimSpace(t.Description) == "" {
		faults.Add("description", "a description is needed: it is all that a model knows of the tool")
	}
	conf.OneOf(&faults, "side_effect", t.SideEffect, tool.Process, tool.External)
	if placeholder.MatchString(t.Dir) {
		faults.Add("cwd", "{{input.…}} works only in the command")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		if placeholder.MatchString(t.Env[name]) {
			faults.AddAt([]string{"env", name}, "{{input.…}} works only in the command")
		}
	}

	c := &Command{
		site:    site,
		spec:    tool.Spec{Name: t.Name, Description: t.Description, InputSchema: rawjson.ObjectSchema(t.InputSchema), SideEffect: t.SideEffect},
		timeout: cmp.Or(t.Timeout, defaultTimeout),
		program: launch.Program{Kind: launch.Tool, Name: t.Name, Origin: origin, Dir: t.Dir, Env: t.Env, PassEnv: t.PassEnv},
	}
	for _, args := range t.Command {
		c.program.Argv = append(c.program.Argv, args.Words...)
		c.program.Terms = append(c.program.Terms, launch.Term("if "+string(rawjson.Must(args.If)), args.Words, args.If != "")...)
	}
	c.program.Check(&faults)

	var err error
	c.schema, err = tool.CompileSchema(c.spec.InputSchema)
	if broken, ok := errors.AsType[*tool.SchemaError](err); ok {
		for _, p := range broken.Problems {
			faults.AddAt(append([]string{"input_schema"}, p.Path...), "%s", p.Message)
		}
		return c, faults
	}
	c.line = parseLine(t.Command, c.spec.InputSchema, &faults)
	c.line.checkDefaults(c.schema, &faults)
	return c, faults
}
