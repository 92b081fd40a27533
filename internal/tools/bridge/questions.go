package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	maxQuestions = 100 // open at once on one connection; also the visits whose end is awaited

	// doubtTimeout is how long a question waits to be told apart. Most servers give up on one after a minute.
	doubtTimeout = 50 * time.Second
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

// relay puts a question to the person whose call has caused it. Unless it came on that call's own HTTP stream,
// any call in flight may have. But that one waits for the answer, so each that succeeds meanwhile is ruled out.
func (conn *connection) relay(ctx context.Context, id string, params json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	suspects, err := conn.openQuestion(ctx, id, cancel)
	if err != nil {
		return nil, err
	}
	defer conn.dropQuestion(id)
	for {
		x, err := narrow(ctx, suspects)
		if err != nil {
			return nil, err
		}
		answer, err := conn.putDuring(ctx, x, params)
		if err == nil || !x.over() { // else another call of the same person's can carry it
			return answer, err
		}
	}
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

// narrow waits until the calls that may have asked are all one person's, and returns one that is still in flight.
func narrow(ctx context.Context, suspects []*exchange) (*exchange, error) {
	ctx, cancel := context.WithTimeout(ctx, doubtTimeout)
	defer cancel()
	for {
		left := slices.DeleteFunc(slices.Clone(suspects), func(x *exchange) bool { return x.over() && x.answered })
		i := slices.IndexFunc(left, func(x *exchange) bool { return !x.over() })
		if i < 0 {
			return nil, fmt.Errorf("%w: it belongs to no call in flight", errUnanswered)
		}
		others := slices.DeleteFunc(slices.Clone(left), func(x *exchange) bool { return x.person.is(left[i].person) })
		if len(others) == 0 {
			return left[i], nil
		}
		if ctx.Err() != nil || slices.ContainsFunc(others, (*exchange).over) {
			return nil, fmt.Errorf("%w: several people have made calls, and it does not show whose it is; call again", errUnanswered)
		}
		select { // one of these two has to be ruled out
		case <-left[i].ended:
		case <-others[0].ended:
		case <-ctx.Done():
		}
	}
}

func (x *exchange) over() bool {
	select {
	case <-x.ended:
		return true
	default:
		return false
	}
}

// openQuestion returns the calls that may have caused a question.
func (conn *connection) openQuestion(ctx context.Context, id string, cancel context.CancelFunc) (suspects []*exchange, _ error) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if len(conn.open) >= maxQuestions || conn.open[id] != nil {
		return nil, fmt.Errorf("%w: too many are open", errUnanswered)
	}
	conn.open[id] = cancel
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		suspects = append(suspects, x)
	} else {
		conn.forgetAbandoned()
		for _, x := range conn.exchanges {
			suspects = append(suspects, x)
		}
		for _, call := range conn.abandoned {
			suspects = append(suspects, call.exchange)
		}
	}
	return slices.DeleteFunc(suspects, func(x *exchange) bool { return x.person == nil }), nil
}

func (conn *connection) dropQuestion(id string) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if cancel := conn.open[id]; cancel != nil {
		cancel()
		delete(conn.open, id)
	}
}

// noteEnd keeps a call under suspicion if it failed, as it does when its question is given up, or if the server may still be at it.
func (conn *connection) noteEnd(x *exchange, result json.RawMessage, err error) {
	x.answered = err == nil && (len(conn.open) == 0 || !failedResult(result))
	if _, refused := errors.AsType[refusal](err); err != nil && !refused && x.person != nil {
		conn.forgetAbandoned()
		conn.abandoned = append(conn.abandoned, abandonedCall{x, time.Now()})
	}
}

func failedResult(result json.RawMessage) bool {
	members, _ := rawjson.LeadingMembers(result)
	return bytes.Equal(members["isError"], []byte("true"))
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
