package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// listTimeout is how long one server may hold up a list or a completion.
const listTimeout = 10 * time.Second

// items returns the well-formed items of a list. A server may lack a list that its capability promises, often the templates.
func (conn *connection) items(ctx context.Context, l listing) (items []rawjson.Object, _ error) {
	all, err := conn.pages(ctx, l)
	if refusedWith(err, mcp.METHOD_NOT_FOUND) {
		return nil, nil
	}
	for _, raw := range all {
		item, _ := rawjson.Members(settled(raw))
		if item.Text(l.id) == "" || item.Text("name") == "" { // clients would refuse the whole list over it
			continue
		}
		if items = append(items, item.Without()); l != promptList {
			conn.server.uris.claim(item.Text(l.id))
			conn.server.uris.allowSpelling(item.Text(l.id))
		}
	}
	return items, err
}

// errSlow is no TimeoutError, which would put the server in doubt. One that does one thing at a time may only be busy with a call.
var errSlow = errors.New("it did not answer in time")

// inquire makes requests that are not calls.
func (c *Client) inquire(ctx context.Context, send func(context.Context, *connection) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, errSlow)
	defer cancel()
	var failure error
	_, err := c.use(ctx, anyConnection, func(ctx context.Context, conn *connection) (tool.Result, error) {
		failure = send(ctx, conn)
		return tool.Result{}, failure
	})
	return c.site.Copy.Redact(c.Program(), cmp.Or(failure, err))
}

// gather asks each server for a list, since many never say that theirs has changed. One that fails costs only its own items.
func gather(ctx context.Context, servers []*Client, l listing) [][]rawjson.Object {
	lists := make([][]rawjson.Object, len(servers))
	var all sync.WaitGroup
	for i, c := range servers {
		all.Go(func() {
			err := c.inquire(ctx, func(ctx context.Context, conn *connection) (err error) {
				lists[i], err = conn.items(ctx, l)
				return err
			})
			if err != nil && ctx.Err() == nil {
				c.site.Log.Warn(fmt.Sprintf("%s: some of its %s are left out: %v", c.Program(), l.key, err))
			}
		})
	}
	all.Wait()
	return lists
}

// Prompts lists the servers' prompts, each with its server's prefix.
func (h *Hub) Prompts(ctx context.Context) []rawjson.Object {
	servers := h.offering(getPrompt)
	lists := gather(ctx, servers, promptList)
	for i, c := range servers {
		for _, prompt := range lists[i] {
			prompt["name"] = rawjson.Must(c.prefix + prompt.Text("name"))
		}
	}
	return slices.Concat(lists...)
}

// Resources lists the servers' resources.
func (h *Hub) Resources(ctx context.Context) []rawjson.Object { return h.located(ctx, resourceList) }

// Templates lists the templates of the servers' resources.
func (h *Hub) Templates(ctx context.Context) []rawjson.Object { return h.located(ctx, templateList) }

func (h *Hub) located(ctx context.Context, l listing) []rawjson.Object {
	r := h.router(ctx)
	lists := gather(ctx, r.servers, l)
	for i, c := range r.servers {
		for _, item := range lists[i] {
			item[l.id] = rawjson.Must(r.outward(c, item.Text(l.id)))
		}
	}
	return slices.Concat(lists...)
}

// Call is a governed call that a client's request stands for.
type Call struct {
	Tool  string
	Input json.RawMessage
}

// PromptCall returns the call that gets a listed prompt. ok is false for a name that is no server's.
func PromptCall(name string, arguments json.RawMessage) (_ Call, ok bool) {
	server, own, bridged := SplitName(name)
	input := map[string]any{"name": own, "arguments": noParams} // so that a rule can look into them
	if arguments != nil && string(arguments) != "null" {
		input["arguments"] = arguments
	}
	return Call{methodName(server, getPrompt), rawjson.Must(input)}, bridged
}

// Complete passes a completion/complete to the server whose prompt or template it names.
// It returns nil if there is none that completes, and otherwise also the method that the result belongs to.
func (h *Hub) Complete(ctx context.Context, params rawjson.Object) (completion json.RawMessage, tool string, err error) {
	var server *Client
	ref, _ := rawjson.Members(params["ref"])
	if ref.Text("type") == "ref/resource" {
		var uri string
		server, uri, err = h.locate(ctx, ref.Text("uri"))
		ref["uri"], tool = rawjson.Must(uri), readResource
	} else {
		owner, own, _ := SplitName(ref.Text("name"))
		for _, server = range h.serversOf(func(name string) bool { return name == methodName(owner, getPrompt) }) {
			ref["name"], tool = rawjson.Must(own), getPrompt
		}
	}
	if server == nil {
		return nil, "", err
	}
	params = params.Without("_meta")
	params["ref"] = rawjson.Must(ref)
	err = server.inquire(ctx, func(ctx context.Context, conn *connection) error {
		raw, err := conn.request(ctx, &exchange{method: mcp.MethodCompletionComplete}, rawjson.Must(params))
		if refusedWith(err, mcp.METHOD_NOT_FOUND) {
			return nil
		}
		result, _ := rawjson.LeadingMembers(raw)
		completion = settled(result["completion"])
		return err
	})
	return completion, server.prefix + tool, err
}
