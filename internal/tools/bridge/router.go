package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// router says which server a URI belongs to. A URI stays as it is if it is sure to lead to its own server.
// Otherwise it gets that server's name in front.
type router struct {
	servers []*Client // those that have resources
	unsure  bool      // another has not started yet, and may have any URI
}

func (h *Hub) router(ctx context.Context) router {
	r := router{h.offering(readResource), h.anyUnstarted()}
	if r.single() {
		return r
	}
	unlisted := slices.DeleteFunc(slices.Clone(r.servers), func(c *Client) bool { return c.uris.listed.Load() })
	gather(ctx, unlisted, resourceList)
	gather(ctx, unlisted, templateList)
	for _, c := range unlisted {
		c.uris.listed.Store(ctx.Err() == nil)
	}
	return r
}

func (r router) single() bool { return len(r.servers) == 1 && !r.unsure }

// claimants returns the servers that a URI without a server's name may mean.
func (r router) claimants(uri string) []*Client {
	return slices.DeleteFunc(slices.Clone(r.servers), func(c *Client) bool { return !r.single() && !c.uris.claims(uri) })
}

// outward returns a server's URI or template as clients are to see it.
func (r router) outward(c *Client, uri string) string {
	if !r.unsure && !strings.HasPrefix(uri, ourScheme) && slices.Equal(r.claimants(uri), []*Client{c}) {
		return uri
	}
	return c.qualifier() + uri
}

// ErrNoResource is a URI that leads to no one server.
var ErrNoResource = errors.New("unknown resource")

// inward undoes outward.
func (r router) inward(uri string) (_ *Client, own string, _ error) {
	for _, c := range r.servers {
		if own, named := strings.CutPrefix(uri, c.qualifier()); named {
			return c, own, nil
		}
	}
	switch claimants := r.claimants(uri); {
	case len(claimants) == 0 || strings.HasPrefix(uri, ourScheme):
		return nil, "", fmt.Errorf("%w %.200q: no server has such a URI", ErrNoResource, uri)
	case len(claimants) > 1:
		const format = "%w %.200q: several servers have such URIs, so put %s or %s in front"
		return nil, "", fmt.Errorf(format, ErrNoResource, uri, claimants[0].qualifier(), claimants[1].qualifier())
	default:
		return claimants[0], uri, nil
	}
}

// locate waits for the servers that are still starting, if none of the others has the URI.
func (h *Hub) locate(ctx context.Context, uri string) (_ *Client, own string, _ error) {
	if c, own, err := h.router(ctx).inward(uri); err == nil {
		return c, own, nil
	}
	starting, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	h.Start(starting)
	return h.router(ctx).inward(uri)
}

// ReadCall returns the call that reads a resource. Its error is an [ErrNoResource].
func (h *Hub) ReadCall(ctx context.Context, uri string) (Call, error) {
	c, own, err := h.locate(ctx, uri)
	if server, _, _ := strings.Cut(strings.TrimPrefix(uri, ourScheme), "/"); err != nil && strings.HasPrefix(uri, ourScheme) {
		return Call{methodName(server, readResource), uriParams(uri)}, nil // whose failure says why the server is not there
	} else if err != nil {
		return Call{}, err
	}
	if strings.HasPrefix(own, ourScheme) { // of a basisd behind this one, and Plan takes off only our part
		own = c.qualifier() + own
	}
	return Call{c.prefix + readResource, uriParams(own)}, nil
}

// Outward returns a bridged tool's or method's result with URIs that lead back to its server.
func (h *Hub) Outward(ctx context.Context, from tool.Tool, result tool.Result) tool.Result {
	linked := func(c tool.Content) bool { return c.Type == "resource_link" || c.Type == "resource" }
	if !slices.ContainsFunc(result.Content, linked) {
		return result
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // a result is not held up for long by another server's lists
	defer cancel()
	c, r := from.(interface{ owner() *Client }).owner(), h.router(ctx)
	if !slices.Contains(r.servers, c) {
		return result
	}
	// rewrite reports whether it has changed the object's uri.
	rewrite := func(o rawjson.Object) bool {
		uri := o.Text("uri")
		if c.uris.allowSpelling(uri); len(r.claimants(uri)) == 0 { // a link takes nothing from another server
			c.uris.claim(uri)
		}
		shown := r.outward(c, uri)
		o["uri"] = rawjson.Must(shown)
		return shown != uri
	}
	result.Content = slices.Clone(result.Content)
	for i, block := range result.Blocks() {
		raw, decoded := block.(json.RawMessage)
		if !decoded || !linked(result.Content[i]) {
			continue
		}
		members, _ := rawjson.LeadingMembers(raw)
		resource, _ := rawjson.LeadingMembers(members["resource"])
		if resource.Has("uri") && rewrite(resource) {
			members["resource"] = rawjson.Must(resource)
		} else if !members.Has("uri") || !rewrite(members) {
			continue
		}
		_ = result.Content[i].UnmarshalJSON(rawjson.Must(members)) // as it did before
	}
	return result
}
