package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/internal/text/address"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// method is a request other than tools/call that is governed as a call. Its name has a dot, which no tool's can.
type method struct {
	name, description, input string

	offeredBy func(*greeting) bool
	send      func(context.Context, *connection, tool.Call) (tool.Result, error)
	schema    func() (*tool.Schema, error)
}

// The names of the methods, after a server's prefix.
const (
	readResource  = "resources.read"
	listResources = "resources.list"
	getPrompt     = "prompts.get"
)

var methods = []*method{
	newMethod(readResource, "Read one of this server's resources, such as one that a result links to.",
		`"properties":{"uri":{"type":"string","maxLength":65536}},"required":["uri"]`, hasResources, sendRead),
	newMethod(listResources, "List this server's resources, and the templates from which the URIs of more can be made.",
		`"properties":{}`, hasResources, sendList),
	newMethod(getPrompt, "Get one of this server's prompts.",
		`"properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":{"type":"string"}}},`+
			`"required":["name"]`,
		func(g *greeting) bool { return g.Capabilities.Prompts != nil }, sendGet),
}

func hasResources(g *greeting) bool { return g.Capabilities.Resources != nil }

func newMethod(
	name, description, keywords string, offeredBy func(*greeting) bool,
	send func(context.Context, *connection, tool.Call) (tool.Result, error),
) *method {
	input := `{"type":"object",` + keywords + `,"additionalProperties":false}`
	schema := sync.OnceValues(func() (*tool.Schema, error) { return tool.CompileSchema(json.RawMessage(input)) })
	return &method{name, description, input, offeredBy, send, schema}
}

// IsMethod reports whether a bridged name is that of a read or a prompt. Those can be called, and are not listed as tools.
func IsMethod(name string) bool {
	return strings.HasPrefix(name, NamePrefix) && strings.Contains(name, ".")
}

// NameInRuns returns the name under which a run's model is offered a method, or "". No provider takes a dot.
func NameInRuns(name string) string {
	if !IsMethod(name) || strings.HasSuffix(name, getPrompt) { // a prompt is the user's to choose
		return ""
	}
	return strings.Replace(name, ".", "-", 1)
}

// reader is a method of one server, as a tool.
type reader struct {
	*method
	client *Client
}

func (r *reader) Spec() tool.Spec {
	return tool.Spec{Name: r.client.prefix + r.name, Description: r.description, InputSchema: []byte(r.input), SideEffect: tool.External}
}

func (r *reader) Original() string { return NamePrefix + r.client.server.Name + "__" + r.name }
func (r *reader) owner() *Client   { return r.client }

func (r *reader) Schema() *tool.Schema {
	schema, _ := r.schema() // one of our own
	return schema
}

// Plan gives hooks a URI as the server knows it, and the file or the host that it names.
func (r *reader) Plan(in tool.Input) (plan tool.Plan, err error) {
	given, isRead := in.Fields()["uri"].(string)
	if plan.Input = in; !isRead {
		return plan, nil
	}
	uri := strings.TrimPrefix(given, r.client.qualifier())
	if err := r.client.uris.checkSpelling(uri); err != nil {
		return plan, err
	}
	if plan.Reads, plan.URLs, err = address.Of(uri); err == nil && uri != given {
		plan.Input, err = tool.ParseInput(uriParams(uri))
	}
	return plan, err
}

func uriParams(uri string) json.RawMessage { return rawjson.With(noParams, "uri", rawjson.Must(uri)) }

func (r *reader) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	return r.client.use(ctx, anyConnection, func(ctx context.Context, conn *connection) (tool.Result, error) {
		return r.send(ctx, conn, call)
	})
}

// sendRead gives each of a resource's contents as an embedded resource, which hooks know how to read and to mask.
func sendRead(ctx context.Context, conn *connection, call tool.Call) (tool.Result, error) {
	o, err := conn.call(ctx, mcp.MethodResourcesRead, call.Input, nil, call.OnProgress)
	if err != nil {
		return tool.Result{}, err
	}
	blocks := make([]any, len(o.Contents))
	for i, contents := range o.Contents {
		blocks[i] = map[string]any{"type": "resource", "resource": contents}
	}
	return resultOf(blocks, o)
}

// sendGet gives each message as its content, with the role as one more member, and the description as structured output.
func sendGet(ctx context.Context, conn *connection, call tool.Call) (tool.Result, error) {
	o, err := conn.call(ctx, mcp.MethodPromptsGet, call.Input, nil, call.OnProgress)
	if err != nil {
		return tool.Result{}, err
	}
	blocks := make([]any, len(o.Messages))
	for i, m := range o.Messages {
		blocks[i] = m.Content.With(map[string]any{"role": m.Role})
	}
	result, err := resultOf(blocks, o)
	if o.Description != "" {
		result.Structured = rawjson.With(noParams, "description", rawjson.Must(o.Description))
	}
	return result, err
}

func resultOf(blocks []any, o *outcome) (tool.Result, error) {
	result := tool.Result{Meta: o.meta()}
	if err := decode(rawjson.Must(blocks), &result.Content); err != nil {
		return tool.Result{}, fmt.Errorf("its result is malformed: %w", err)
	}
	return result, nil
}

// sendList gives an item to a line, for a model to choose from.
func sendList(ctx context.Context, conn *connection, _ tool.Call) (tool.Result, error) {
	var text strings.Builder
	for _, l := range []listing{resourceList, templateList} {
		items, err := conn.items(ctx, l)
		if err != nil && len(items) == 0 {
			return tool.Result{}, err
		}
		for _, item := range items {
			text.Write(slices.Concat(rawjson.Must(item.Without("icons", "_meta", "annotations")), []byte("\n")))
		}
		if err != nil {
			fmt.Fprintf(&text, "[the list is not whole: %v]\n", err)
		}
	}
	return tool.Text(cmp.Or(text.String(), "It has none.")), nil
}
