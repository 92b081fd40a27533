package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// beforeList starts the servers that have not been needed so far.
func (c *conn) beforeList(ctx context.Context, r request) error {
	if r.params.Cursor != "" {
		return errors.New("the list has one page, so there is no such cursor")
	}
	ctx, cancel := r.forList(ctx)
	defer cancel()
	c.server.hub.Start(ctx)
	return nil
}

// afterList has a list counted, since a server can make one as large as any result.
func (c *conn) afterList(ctx context.Context, items ...rawjson.Object) error {
	if c.server.OnList == nil {
		return nil
	}
	size := 0
	for _, item := range items {
		for key, value := range item {
			size += len(key) + len(value)
		}
	}
	if err := c.server.OnList(ctx, size); err != nil {
		return coded{mcp.INTERNAL_ERROR, err}
	}
	return nil
}

func (c *conn) listResources(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	if err := c.beforeList(ctx, r); err != nil {
		return nil, err
	}
	items := append([]rawjson.Object{}, c.server.hub.Resources(ctx)...)
	return &struct {
		mcp.CacheableResult
		Resources []rawjson.Object `json:"resources"`
	}{Resources: items}, c.afterList(ctx, items...)
}

func (c *conn) listTemplates(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	if err := c.beforeList(ctx, r); err != nil {
		return nil, err
	}
	items := append([]rawjson.Object{}, c.server.hub.Templates(ctx)...)
	return &struct {
		mcp.CacheableResult
		Templates []rawjson.Object `json:"resourceTemplates"`
	}{Templates: items}, c.afterList(ctx, items...)
}

type readResult struct {
	mcp.CacheableResult
	Contents []any `json:"contents"`
}

func (c *conn) readResource(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	call, err := c.server.hub.ReadCall(ctx, r.params.URI)
	if err != nil {
		return nil, err
	}
	return c.call(ctx, r, call, func(result tool.Result, err error) (mcp.ResultMetadata, error) {
		if err := readError(result, err); err != nil {
			return nil, err
		}
		read := &readResult{Contents: bridge.ContentsOf(result, r.params.URI)}
		read.Meta = metaOf(result.Meta)
		return read, nil
	})
}

// complete suggests values for an argument of a server's prompt or template. They are masked as what they lead to would be.
func (c *conn) complete(ctx context.Context, r request) (mcp.ResultMetadata, error) {
	params, _ := rawjson.Members(r.Params)
	completion, method, err := c.server.hub.Complete(ctx, params)
	if err != nil {
		return nil, err
	} else if completion == nil {
		completion = json.RawMessage(`{"values":[]}`)
	}
	masked, err := c.server.workspace.Mask(host.Request{Tool: method}, string(completion))
	return &struct {
		mcp.Result
		Completion json.RawMessage `json:"completion"`
	}{Completion: json.RawMessage(masked)}, cmp.Or(err, c.afterList(ctx, rawjson.Object{"completion": completion}))
}
