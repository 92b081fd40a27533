package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/builtin"
	"github.com/basisd/basisd/tool"
)

// ToolInfo is a tool as a workspace offers it.
type ToolInfo struct {
	tool.Spec

	// Source is "builtin", "runtime", "native", "declared", "plugin:NAME" or "mcp:NAME",
	// with "global:" in front for an entry of the user's global files, and "package:NAME/" for a package's.
	Source string `json:"source"`
}

// entry is a tool that has been checked and can be put in a view.
type entry struct {
	tool   tool.Tool
	info   ToolInfo
	schema func() (*tool.Schema, error)
	claim  audience.Claim
	alias  string  // a bridged tool's name as it was, if we had to change it
	source *source // nil unless a plugin or a server provides it

	site    *launch.Site   // nil for Go code
	program launch.Program // zero for Go code

	runOnly bool // it acts on the run that calls it
}

const builtinSource = "builtin"

// provenance is where some tools come from.
type provenance struct {
	source  string
	site    *launch.Site   // nil for Go code
	program launch.Program // zero for Go code
	digest  string
	prefix  string // of an MCP server's tools
	runOnly bool
}

func (p provenance) bridged() bool { return p.prefix != "" }

func newEntries(tools []tool.Tool, from provenance) ([]*entry, error) {
	entries := make([]*entry, len(tools))
	for i, t := range tools {
		var err error
		if entries[i], err = newEntry(t, from); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func newEntry(t tool.Tool, from provenance) (*entry, error) {
	if t == nil {
		return nil, errors.New("a tool is nil")
	}
	e := &entry{tool: t, info: ToolInfo{t.Spec(), from.source}, site: from.site, program: from.program, runOnly: from.runOnly}
	spec := &e.info.Spec
	if err := tool.CheckName(spec.Name); err != nil && !from.bridged() {
		return nil, fmt.Errorf("tool: %w", err)
	}
	if spec.SideEffect != tool.External && (spec.SideEffect != tool.ReadOnly || from.source != builtinSource) {
		spec.SideEffect = tool.Process
	}
	if len(spec.InputSchema) == 0 {
		spec.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	switch ours, ok := t.(interface{ Schema() *tool.Schema }); {
	case ok && from.bridged(): // as much of it as can be enforced
		e.schema = func() (*tool.Schema, error) { return ours.Schema(), nil }
	case from.source == builtinSource, from.program.Kind == launch.Tool:
		// Known to compile, and large to keep for a tool that is never called.
		e.schema = sync.OnceValues(func() (*tool.Schema, error) { return tool.CompileSchema(spec.InputSchema) })
	default:
		schema, err := tool.CompileSchema(spec.InputSchema)
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", spec.Name, err)
		}
		e.schema = func() (*tool.Schema, error) { return schema, nil }
	}

	if renamed, ok := t.(interface{ Original() string }); ok && from.bridged() && renamed.Original() != spec.Name {
		e.alias = renamed.Original()
	}
	e.claim = audience.Claim{Name: spec.Name, Source: "a " + from.source + " tool", Declaration: from.digest}
	if from.digest != "" {
		e.claim.Source = from.program.Origin.String()
		if from.program.Kind != launch.Tool {
			e.claim.Source = fmt.Sprintf("%s, %s", from.program, from.program.Origin)
		}
	}
	if from.program.Origin.Scope >= conf.Global {
		e.info.Source, e.claim.GlobalEntry = "global:"+from.source, from.program.String()
	}
	if from.site != nil && from.site.Package != nil {
		e.info.Source = from.site.Package.Label(from.source)
	}
	return e, nil
}

func (e *entry) bridged() bool { return e.source != nil && e.source.from.bridged() }

// listed is false for the calls that read a server's resources and prompts.
func (e *entry) listed() bool { return !bridge.IsMethod(e.info.Name) }

func claimsOf(entries []*entry) []audience.Claim {
	claims := make([]audience.Claim, len(entries))
	for i, e := range entries {
		claims[i] = e.claim
	}
	return claims
}

// plan parses and validates an input, and says what a call with it would do.
func (e *entry) plan(raw json.RawMessage) (tool.Plan, error) {
	in, err := tool.ParseInput(raw)
	if err == nil {
		err = e.validate(in)
	}
	planner, ok := e.tool.(tool.Planner)
	if err != nil || !ok {
		return tool.Plan{Input: in}, err
	}
	var plan tool.Plan
	if err := guarded(func() (err error) { plan, err = planner.Plan(in); return err }); err != nil {
		if _, typed := errors.AsType[*tool.InputError](err); !typed {
			err = &tool.InputError{Problems: []tool.Problem{{Message: err.Error()}}}
		}
		return tool.Plan{}, err
	}
	if plan.Input.JSON() == nil || bytes.Equal(plan.Input.JSON(), in.JSON()) {
		plan.Input = in
		return plan, nil
	}
	return plan, e.validate(plan.Input)
}

func (e *entry) validate(in tool.Input) error {
	schema, err := e.schema()
	if err != nil {
		return err
	}
	return schema.Validate(in)
}

// run calls the tool. An error is a tool that could not do its work at all.
func (e *entry) run(ctx context.Context, call tool.Call) (result tool.Result, err error) {
	err = guarded(func() (err error) { result, err = e.tool.Call(ctx, call); return err })
	switch {
	case err == nil && len(result.Meta) > 0 && !rawjson.IsObject(result.Meta):
		err = fmt.Errorf("tool %q returned a Meta that is not a JSON object", e.info.Name)
	case err != nil || len(result.Structured) == 0:
	case !e.bridged() && !rawjson.IsObject(result.Structured):
		err = fmt.Errorf("tool %q returned structured output that is not a JSON object", e.info.Name)
	case len(result.Content) == 0: // for the clients that read only text
		result.Content = tool.Text(string(result.Structured)).Content
	}
	if e.program.Kind == launch.Tool || e.info.Source == builtinSource && e.info.Name == builtin.Execute {
		return result, err // a program's stdout and stderr have each been checked for binary data already
	}
	result.Content = slices.Clone(result.Content) // which may be the tool's own
	for i, c := range result.Content {
		if c.Type == tool.TextContent {
			result.Content[i].Text = plain.UnlessBinary(c.Text)
		}
	}
	return result, err
}

// guarded calls an embedder's code, whose panic must not end every other call.
func guarded(fn func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("it panicked: %v", v)
		}
	}()
	return fn()
}
