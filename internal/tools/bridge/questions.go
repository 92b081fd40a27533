package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	maxQuestions = 100 // open at once on one connection; also the visits whose end is awaited

	// lateQuestion is how long a call that we have given up on may still ask something.
	lateQuestion = 30 * time.Second
)

// questions are those that a server asks in the middle of a call, as it does before the revision of 2026-07-28.
// The connection's lock guards them.
type questions struct {
	open      map[string]context.CancelFunc // by the request's id, as JSON text
	abandoned []abandonedCall               // the oldest first
	visits    []visit
	written   map[string]any // the params of requests on their way through mcp-go, by id
}

type abandonedCall struct {
	*exchange
	at time.Time
}

type visit struct {
	id     string
	person *Person
}

// requested answers a server's request.
func (conn *connection) requested(ctx context.Context, r transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	params := conn.asWritten(r)
	switch mcp.MCPMethod(r.Method) {
	case mcp.MethodPing:
		return transport.NewJSONRPCResultResponse(r.ID, noParams), nil
	case mcp.MethodElicitationCreate:
		answer, err := conn.relay(ctx, string(rawjson.Must(r.ID)), rawjson.Must(params))
		if err != nil {
			return transport.NewJSONRPCErrorResponse(r.ID, mcp.INVALID_REQUEST, "basisd: "+err.Error(), nil), nil
		}
		return transport.NewJSONRPCResultResponse(r.ID, answer), nil
	}
	return transport.NewJSONRPCErrorResponse(r.ID, mcp.METHOD_NOT_FOUND, "basisd does not bridge this method", nil), nil
}

// callersKey finds, in the context of a server's request, the exchanges that may have caused it.
// One that comes over HTTP on a request's own stream has that request's context, and so only its exchange.
type callersKey struct{}

// noteCallers gives a server's request all the exchanges that may have caused it, unless it has its own.
func (conn *connection) noteCallers(ctx context.Context) context.Context {
	if ctx.Value(callersKey{}) != nil {
		return ctx
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.forgetAbandoned()
	callers := slices.Collect(maps.Values(conn.exchanges))
	for _, call := range conn.abandoned {
		callers = append(callers, call.exchange)
	}
	return context.WithValue(ctx, callersKey{}, callers)
}

// relay puts a question to the person whose call has caused it, or to nobody if that could be either of two.
func (conn *connection) relay(ctx context.Context, id string, params json.RawMessage) (answer json.RawMessage, err error) {
	ctx, cancel := context.WithCancel(conn.noteCallers(ctx))
	defer cancel()
	if err := conn.openQuestion(id, cancel); err != nil {
		return nil, err
	}
	defer conn.dropQuestion(id)
	calls := slices.DeleteFunc(slices.Clone(ctx.Value(callersKey{}).([]*exchange)), func(x *exchange) bool { return x.person == nil })
	if slices.ContainsFunc(calls, func(x *exchange) bool { return !x.person.is(calls[0].person) }) {
		return nil, fmt.Errorf("%w: it does not show whose it is, and others have calls to this server; call again", errUnanswered)
	}
	for _, x := range calls { // if one ends first, the next can carry the question
		if x.over() {
			continue
		} else if answer, err = conn.putDuring(ctx, x, params); err == nil || !x.over() {
			return answer, err
		}
	}
	return nil, fmt.Errorf("%w: it belongs to no call in flight", errUnanswered)
}

// putDuring asks for as long as a call lasts, since the question travels with it.
func (conn *connection) putDuring(ctx context.Context, x *exchange, params json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-x.ended:
			cancel()
		case <-ctx.Done():
		}
	}()
	return conn.put(ctx, x.person, params)
}

func (x *exchange) over() bool {
	select {
	case <-x.ended:
		return true
	default:
		return false
	}
}

func (conn *connection) openQuestion(id string, cancel context.CancelFunc) error {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if len(conn.open) >= maxQuestions || conn.open[id] != nil {
		return fmt.Errorf("%w: too many are open", errUnanswered)
	}
	conn.open[id] = cancel
	return nil
}

func (conn *connection) dropQuestion(id string) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if cancel := conn.open[id]; cancel != nil {
		cancel()
		delete(conn.open, id)
	}
}

// noteEnd remembers a call that the server may still be working on.
func (conn *connection) noteEnd(x *exchange, err error) {
	if _, refused := errors.AsType[refusal](err); err != nil && !refused && x.person != nil && !errors.Is(err, child.ErrNotStarted) {
		conn.forgetAbandoned()
		conn.abandoned = append(conn.abandoned, abandonedCall{x, time.Now()})
	}
}

func (conn *connection) forgetAbandoned() {
	for len(conn.abandoned) > 0 && time.Since(conn.abandoned[0].at) > lateQuestion {
		conn.abandoned = conn.abandoned[1:]
	}
}

// expectVisit remembers whom to tell when the business at a URL is done, and returns id.
func (conn *connection) expectVisit(id string, p *Person) string {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if p.OnVisited != nil {
		conn.visits = append(conn.visits[max(0, len(conn.visits)+1-maxQuestions):], visit{id, p})
	}
	return id
}

func (conn *connection) visited(id string) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if i := slices.IndexFunc(conn.visits, func(v visit) bool { return v.id == id }); i >= 0 {
		go conn.visits[i].person.OnVisited(id)
		conn.visits = slices.Delete(conn.visits, i, i+1)
	}
}
