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

// atlas is the servers that have resources, and says which one a URI belongs to.
// A URI stays as it is if it leads to its own server. Otherwise it gets that server's name in front.
type atlas []*Client

func (h *Hub) atlas(ctx context.Context) atlas {
	a := atlas(h.offering(readResource))
	if len(a) < 2 {
		return a
	}
	unknown := slices.DeleteFunc(slices.Clone(a), func(c *Client) bool { return c.territory.surveyed.Load() })
	gather(ctx, unknown, resourceList)
	gather(ctx, unknown, templateList)
	for _, c := range unknown {
		c.territory.surveyed.Store(ctx.Err() == nil)
	}
	return a
}

// claimants returns the servers that a URI without a server's name may mean.
func (a atlas) claimants(uri string) []*Client {
	if len(a) == 1 {
		return a
	}
	return slices.DeleteFunc(slices.Clone(a), func(c *Client) bool { return !c.territory.claims(uri) })
}

// outward returns a server's URI or template as clients are to see it.
func (a atlas) outward(c *Client, uri string) string {
	if !strings.HasPrefix(uri, ourScheme) && slices.Equal(a.claimants(uri), []*Client{c}) {
		return uri
	}
	return c.qualifier() + uri
}

// ErrNoResource is a URI that leads to no one server.
var ErrNoResource = errors.New("unknown resource")

// inward undoes outward.
func (a atlas) inward(uri string) (_ *Client, own string, _ error) {
	for _, c := range a {
		if own, named := strings.CutPrefix(uri, c.qualifier()); named {
			return c, own, nil
		}
	}
	switch claimants := a.claimants(uri); {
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
	if c, own, err := h.atlas(ctx).inward(uri); err == nil {
		return c, own, nil
	}
	starting, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	h.Start(starting)
	return h.atlas(ctx).inward(uri)
}

// ReadCall returns the call that reads a resource. Its error is an [ErrNoResource].
func (h *Hub) ReadCall(ctx context.Context, uri string) (Call, error) {
	c, own, err := h.locate(ctx, uri)
	if err != nil {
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
	c, a := from.(interface{ owner() *Client }).owner(), h.atlas(ctx)
	if !slices.Contains(a, c) {
		return result
	}
	// rewrite reports whether it has changed the object's uri.
	rewrite := func(o rawjson.Object) bool {
		uri := o.Text("uri")
		if c.territory.allowSpelling(uri); len(a.claimants(uri)) == 0 { // a link takes nothing from another server
			c.territory.claim(uri)
		}
		shown := a.outward(c, uri)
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
