package bridge

import (
	"fmt"
	"strconv"

	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
)

// listen hands a request's progress to fn, on a goroutine of its own so that a
// slow caller delays no other. stop returns once all of it has been handed over.
func (conn *connection) listen(id int64, fn func(tool.Progress)) (token string, stop func()) {
	token = strconv.FormatInt(id, 10)
	steps, ended, drained := make(chan tool.Progress, 64), make(chan struct{}), make(chan struct{})
	conn.listeners.Store(token, steps)
	go func() {
		defer close(drained)
		for {
			select {
			case p := <-steps:
				fn(p)
			case <-ended:
				for len(steps) > 0 {
					fn(<-steps)
				}
				return
			}
		}
	}()
	return token, func() {
		conn.listeners.Delete(token)
		close(ended)
		<-drained
	}
}

func (conn *connection) notified(n mcp.JSONRPCNotification) {
	fields := n.Params.AdditionalFields
	switch n.Method {
	case mcp.MethodNotificationToolsListChanged:
		trySend(conn.changed, struct{}{})
	case "notifications/progress":
		if steps, ok := conn.listeners.Load(fmt.Sprint(fields["progressToken"])); ok {
			message, _ := fields["message"].(string)
			step := tool.Progress{Done: number(fields["progress"]), Total: number(fields["total"]), Message: message}
			trySend(steps.(chan tool.Progress), step)
		}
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
