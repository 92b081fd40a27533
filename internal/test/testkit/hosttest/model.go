package hosttest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/agent/model"
)

// Model is a provider in the test's own process. It refuses a history that a real one would.
type Model struct {
	Known  []model.Info
	Script func(context.Context, model.Request) (model.Reply, error)

	mu       sync.Mutex
	requests []model.Request
	listings int
}

// Replying returns a Model that gives each of its turns once: a [model.Reply], a text or an error.
func Replying(turns ...any) *Model {
	m := &Model{Known: []model.Info{{ID: "m1"}}}
	m.Script = func(context.Context, model.Request) (model.Reply, error) {
		n := len(m.Requests())
		if n > len(turns) {
			return model.Reply{}, fmt.Errorf("the script has only %d turns", len(turns))
		}
		switch turn := turns[n-1].(type) {
		case error:
			return model.Reply{}, turn
		case string:
			return Says(turn), nil
		default:
			return turn.(model.Reply), nil
		}
	}
	return m
}

// Says is a reply of text alone.
func Says(text string) model.Reply {
	return model.Reply{Message: model.Message{Role: model.Assistant, Text: text}, Usage: model.Usage{Input: 10, Output: 1}}
}

// Calls is a reply of calls, each written as "NAME ARGUMENTS".
func Calls(calls ...string) model.Reply {
	reply := Says("")
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		reply.Calls = append(reply.Calls, model.Call{ID: fmt.Sprint("c", i), Name: name, Arguments: arguments})
	}
	return reply
}

// Name is "test".
func (m *Model) Name() string { return "test" }

// Models returns Known.
func (m *Model) Models(context.Context) ([]model.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listings++
	return m.Known, nil
}

// Complete checks the history, and asks the script.
func (m *Model) Complete(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	var waiting []model.Call
	for i, message := range append(slices.Clone(r.Messages), model.Message{Role: model.Assistant}) {
		switch {
		case i == 0 && message.Role != model.User:
			return model.Reply{}, fmt.Errorf("the first message is the %s's", message.Role)
		case message.Role == model.Tool && len(waiting) > 0 && waiting[0].ID == message.CallID:
			waiting = waiting[1:]
		case message.Role == model.Tool || len(waiting) > 0:
			return model.Reply{}, fmt.Errorf("message %d parts a call from its result", i)
		default:
			waiting = message.Calls
		}
	}
	m.mu.Lock()
	m.requests = append(m.requests, r)
	m.mu.Unlock()
	reply, err := m.Script(ctx, r)
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		if word != "" {
			onText(word)
		}
	}
	return reply, err
}

// Requests returns what has been asked, oldest first.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Listings counts the calls to Models.
func (m *Model) Listings() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listings
}
