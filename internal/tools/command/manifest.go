package command

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

const defaultTimeout = 2 * time.Minute

// Read reads a manifest. What is wrong with it is left in f.Problems.
func Read(site launch.Site, f *conf.File) []*Tool {
	var commands []*Tool
	section, passEnv := f.Section("tools")
	for name, n := range section.Members() {
		if n.Object("description", "input_schema", "command", "http", "cwd", "env", "timeout_ms", "side_effect") == nil {
			continue
		}
		c, faults := Check(site, declared.Tool{
			Name:        name,
			Description: n.Get("description").Text(),
			InputSchema: n.Get("input_schema").JSON(),
			Command:     readCommand(n.Get("command")),
			HTTP:        readHTTP(n.Get("http")),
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

func readCommand(n *conf.Node) []declared.Args {
	if !n.IsList() {
		return declared.Words(launch.ReadCommand(n)...)
	}
	var command []declared.Args
	for _, item := range n.Items() {
		if !item.IsObject() {
			command = append(command, declared.Args{Words: []string{item.Text()}})
			continue
		}
		item.Object("if", "args")
		group := declared.Args{If: item.Get("if").Text(), Words: item.Get("args").Texts()}
		if group.If == "" || len(group.Words) == 0 {
			item.Errorf(`a group needs "if", a property's name, and "args", the words to add when it is given`)
		}
		command = append(command, group)
	}
	return command
}

func readHTTP(n *conf.Node) *declared.HTTP {
	if n == nil {
		return nil
	}
	n = n.Object("url", "method", "headers", "query", "body")
	return &declared.HTTP{
		URL:     n.Get("url").Text(),
		Method:  n.Get("method").Text(),
		Headers: n.Get("headers").TextMap(),
		Query:   n.Get("query").TextMap(),
		Body:    n.Get("body").JSON(),
	}
}

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, t declared.Tool, origin conf.Origin) (*Tool, conf.Faults) {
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

	c := &Tool{
		site: site,
		spec: tool.Spec{
			Name: t.Name, Description: t.Description, InputSchema: rawjson.ObjectSchema(t.InputSchema), SideEffect: t.SideEffect,
		},
		timeout: cmp.Or(t.Timeout, defaultTimeout),
		program: launch.Program{Kind: launch.Tool, Name: t.Name, Origin: origin, Dir: t.Dir, Env: t.Env, PassEnv: t.PassEnv},
	}
	for _, args := range t.Command {
		c.program.Argv = append(c.program.Argv, args.Words...)
		c.program.Terms = append(c.program.Terms, launch.Term("if "+string(rawjson.Must(args.If)), args.Words, args.If != "")...)
	}
	if t.HTTP != nil {
		c.bindRequest(t, &faults)
	} else {
		site.Check(c.program, &faults)
	}

	schema, err := tool.CompileSchema(c.spec.InputSchema)
	if broken, ok := errors.AsType[*tool.SchemaError](err); ok {
		for _, p := range broken.Problems {
			faults.AddAt(append([]string{"input_schema"}, p.Path...), "%s", p.Message)
		}
		return c, faults
	}
	if c.inputs = inputsOf(c.spec.InputSchema); c.request != nil {
		c.request.check(c.inputs, &faults)
	}
	c.line = parseLine(t.Command, c.inputs, &faults)
	c.inputs.checkDefaults(schema, &faults)
	return c, faults
}

// bindRequest makes the tool an HTTP one. Consent covers all that shapes the request.
func (c *Tool) bindRequest(t declared.Tool, faults *conf.Faults) {
	switch {
	case len(c.program.Argv) > 0:
		faults.Add("http", "give a command or http, not both")
	case t.Dir != "" || len(t.Env) > 0:
		faults.Add("http", "cwd and env are for a command: remove them, and write ${VAR} where the request needs a variable")
	}
	r := newRequest(*t.HTTP, faults)
	c.request, c.spec.SideEffect = r, cmp.Or(t.SideEffect, tool.External)
	c.program.URL, c.program.Headers, c.program.PassEnv = r.URL, r.Headers, nil
	c.program.Terms = slices.Concat(
		launch.Term("method", r.method(), true),
		launch.Term("query", r.Query, len(r.Query) > 0),
		launch.Term("body", r.body, r.body != nil),
	)
}
