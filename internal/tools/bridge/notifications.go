package bridge

import (
	"fmt"
	"strconv"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// notified takes a server's notifications. It runs on the goroutine that reads its replies, and so never waits.
func (conn *connection) notified(n mcp.JSONRPCNotification) {
	fields, c := n.Params.AdditionalFields, conn.server
	text := func(key string) string { s, _ := fields[key].(string); return s }
	switch mcp.MCPMethod(n.Method) {
	case mcp.MethodNotificationToolsListChanged:
		trySend(conn.changed, struct{}{})
	case mcp.MethodNotificationResourcesListChanged:
		c.listChanged(readResource)
	case mcp.MethodNotificationPromptsListChanged:
		c.listChanged(getPrompt)
	case mcp.MethodNotificationResourceUpdated:
		c.hub.updated(c, text("uri"))
	case mcp.MethodNotificationProgress:
		step := tool.Progress{Done: number(fields["progress"]), Total: number(fields["total"]), Message: text("message")}
		conn.withExchange(fields["progressToken"], func(x *exchange) { x.progress.add(step, x.onProgress) })
	case mcp.MethodNotificationSubscriptionsAcknowledged:
		conn.withExchange(n.Params.Meta[mcp.MetaKeySubscriptionID], func(x *exchange) {
			if x.onAcknowledged != nil {
				go x.onAcknowledged()
				x.onAcknowledged = nil
			}
		})
	case mcp.MethodNotificationCancelled:
		conn.dropQuestion(string(rawjson.Must(fields["requestId"])))
	case mcp.MethodNotificationElicitationComplete:
		conn.visited(text("elicitationId"))
	case mcp.MethodNotificationMessage:
		if log := c.site.Log; log.IsDebug() {
			log.Named(c.server.Name).Debug(conn.endpoint.Secrets.Quote(rawjson.Must(fields["data"])))
		}
	}
}

// withExchange calls fn, under the lock, if a request with that id is in flight.
func (conn *connection) withExchange(id any, fn func(*exchange)) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if x := conn.exchanges[int64(number(id))]; x != nil {
		fn(x)
	}
}

// progress hands a request's steps to its caller on a goroutine of their own, so that a slow caller delays no other.
type progress struct {
	steps   chan tool.Progress // nil until the first
	drained chan struct{}
}

func (p *progress) add(step tool.Progress, report func(tool.Progress)) {
	if p.steps == nil && report != nil {
		p.steps, p.drained = make(chan tool.Progress, 64), make(chan struct{})
		go func() {
			defer close(p.drained)
			for step := range p.steps {
				report(step)
			}
		}()
	}
	trySend(p.steps, step)
}

// drain returns once every step has been handed over. No more may be added.
func (p *progress) drain() {
	if p.steps != nil {
		close(p.steps)
		<-p.drained
	}
}

func number(v any) float64 {
	n, _ := strconv.ParseFloat(fmt.Sprint(v), 64)
	return n
}

func trySend[T any](c chan T, value T) {
	select {
	case c <- value:
	default:
	}
}
