package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/mcp"
)

// MaxSubscriptions bounds those of all a workspace's clients.
const MaxSubscriptions = 2000

const maxFollowedURI = 2 << 10

// subscriber is a client's interest in one resource. A server sees one subscription for all who share it.
type subscriber struct {
	uri       string // as the server knows it
	qualifier string // what the client put in front of that
	onUpdate  func(uri string)
}

// Subscribe has onUpdate called when a resource or a part of it changes, until stop is. onUpdate must not block.
// The subscription outlasts the server's restarts.
func (h *Hub) Subscribe(ctx context.Context, uri string, onUpdate func(uri string)) (stop func(), _ error) {
	c, own, err := h.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	s := &subscriber{own, strings.TrimSuffix(uri, own), onUpdate}
	if err := h.add(c, s); err != nil {
		return nil, err
	}
	stop = func() {
		h.remove(c, s)
		for _, now := range h.serversOf(func(name string) bool { return name == c.prefix+readResource }) {
			go func() { _ = now.latest.Load().reconcile(context.Background(), own) }()
		}
	}
	if err := c.inquire(ctx, func(ctx context.Context, conn *connection) error { return conn.reconcile(ctx, own) }); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (h *Hub) add(c *Client, s *subscriber) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	count := 0
	for _, all := range h.subscribers {
		count += len(all)
	}
	if count >= MaxSubscriptions || len(s.uri) > maxFollowedURI {
		return fmt.Errorf("it is past the limit of %d subscriptions, or of %d bytes for a URI in one", MaxSubscriptions, maxFollowedURI)
	} else if h.subscribers == nil {
		h.subscribers = map[string][]*subscriber{}
	}
	h.subscribers[c.prefix] = append(h.subscribers[c.prefix], s)
	return nil
}

func (h *Hub) remove(c *Client, s *subscriber) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscribers[c.prefix] = slices.DeleteFunc(h.subscribers[c.prefix], func(other *subscriber) bool { return other == s })
}

func (h *Hub) subscribersOf(c *Client) []*subscriber {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.subscribers[c.prefix])
}

func (h *Hub) updated(c *Client, uri string) {
	for _, s := range h.subscribersOf(c) {
		if uri == s.uri || len(uri) <= maxFollowedURI && strings.HasPrefix(uri, strings.TrimSuffix(s.uri, "/")+"/") {
			s.onUpdate(s.qualifier + uri)
		}
	}
}

// subscriptions are those that one connection has made.
type subscriptions struct {
	subscribing sync.Mutex        // held during the request, so that the server gets them in order
	subscribed  map[string]func() // by URI, to how it ends
}

// resubscribe gives a new connection the subscriptions of the one before. Whatever changed in between went unheard.
func (conn *connection) resubscribe() {
	for _, s := range conn.server.hub.subscribersOf(conn.server) {
		if conn.reconcile(conn.life, s.uri) == nil {
			s.onUpdate(s.qualifier + s.uri)
		}
	}
}

// reconcile subscribes to a resource or unsubscribes, according to whether anybody wants it.
func (conn *connection) reconcile(ctx context.Context, uri string) (err error) {
	conn.subscribing.Lock()
	defer conn.subscribing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	wanted := slices.ContainsFunc(conn.server.hub.subscribersOf(conn.server), func(s *subscriber) bool { return s.uri == uri })
	switch end := conn.subscribed[uri]; {
	case wanted && end == nil:
		if end, err = conn.subscribe(ctx, uri); err == nil {
			conn.subscribed[uri] = end
		}
	case !wanted && end != nil:
		delete(conn.subscribed, uri)
		end()
	}
	return err
}

func (conn *connection) subscribe(ctx context.Context, uri string) (end func(), err error) {
	if resources := conn.greeting.Capabilities.Resources; resources == nil || !resources.Subscribe {
		return nil, refusal{&mcp.JSONRPCErrorDetails{Code: mcp.INVALID_PARAMS, Message: "its server does not report changes"}}
	}
	if !conn.modern() {
		_, err := conn.request(ctx, &exchange{method: mcp.MethodResourcesSubscribe}, uriParams(uri))
		return func() {
			ctx, cancel := context.WithTimeout(conn.life, probeTimeout)
			defer cancel()
			_, _ = conn.request(ctx, &exchange{method: mcp.MethodResourcesUnsubscribe}, uriParams(uri))
		}, err
	}
	life, end := context.WithCancel(conn.life)
	opened := make(chan error, 1)
	go func() {
		filter := mcp.SubscriptionFilter{ResourceSubscriptions: []string{uri}}
		trySend(opened, conn.listen(life, filter, func() { trySend(opened, nil) }, func() { conn.server.hub.updated(conn.server, uri) }))
	}()
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		end()
	}
	return end, err
}

// listenForChanges asks a modern server to say when its lists change, which an older one does unasked.
func (conn *connection) listenForChanges() {
	has := conn.greeting.Capabilities
	filter := mcp.SubscriptionFilter{
		ToolsListChanged: has.Tools != nil, PromptsListChanged: has.Prompts != nil, ResourcesListChanged: has.Resources != nil,
	}
	if !filter.IsEmpty() {
		_ = conn.listen(conn.life, filter, func() {}, func() {
			trySend(conn.changed, struct{}{})
			conn.othersChanged()
		})
	}
}

// listen keeps a subscription of the newest revision open until ctx ends, or the server says that it has no such thing.
// Nothing is replayed after a drop, so onReopen has to assume a change.
func (conn *connection) listen(ctx context.Context, filter mcp.SubscriptionFilter, onOpen, onReopen func()) error {
	const shortest, longest = 100 * time.Millisecond, 30 * time.Second
	params := rawjson.With(noParams, "notifications", rawjson.Must(filter))
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		_, err := conn.request(ctx, &exchange{method: mcp.MethodSubscriptionsListen, onAcknowledged: onOpen}, params)
		if refusedWith(err, mcp.METHOD_NOT_FOUND, mcp.INVALID_PARAMS) {
			return err
		}
		if time.Since(began) > longest {
			pause = shortest
		}
		if !sleep(ctx, pause) {
			return context.Cause(ctx)
		}
		onOpen = onReopen
	}
}
