package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/agent/sqlstore"
)

var storeTurns = turns{rounds: 19, times: 5}

// storeStep stores a step late in a conversation, and early in another.
// Each has a database of its own, so that a cost which grows with the file shows too.
var storeStep = benchmark{name: "store", measure: func(l *lab) ([]row, error) {
	late, err := l.conversationAround(2000)
	if err != nil {
		return nil, err
	}
	early, err := l.conversationAround(200)
	if err != nil {
		return nil, err
	}
	times, err := storeTurns.medians(time.Microsecond, late.step, early.step)
	if err != nil {
		return nil, err
	}
	return []row{{"", times[0], times[1], "µs", 1.5}}, errors.Join(late.check(), early.check())
}}

// conversation is one that a benchmark adds to.
type conversation struct {
	lab    *lab
	store  agent.Store
	driver agent.Driver
	seq    int64
}

const conversationID = "bench"

// conversationAround returns a conversation so long that the timed steps fall on either side of the nth.
func (l *lab) conversationAround(n int) (*conversation, error) {
	store, err := sqlstore.Open(l.ctx, filepath.Join(l.home, fmt.Sprint(n, ".db")))
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = store.Close() })
	if err := store.Create(l.ctx, agent.Conversation{ID: conversationID, Workspace: l.home}); err != nil {
		return nil, err
	}
	driver, err := store.Drive(l.ctx, conversationID)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, driver.Release)
	c := &conversation{lab: l, store: store, driver: driver}
	for range n - (1+storeTurns.rounds)*storeTurns.times/2 {
		if err := c.step(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// step appends the events of one tool call, each in a transaction of its own.
func (c *conversation) step() error {
	call := agent.ToolCall{ID: "call", ModelID: "call", Tool: "read_file", Input: json.RawMessage(`{"path":"main.go"}`)}
	for _, e := range []agent.Event{
		{Type: agent.AssistantMessage, Text: "I will read the file first.", Calls: []agent.ToolCall{call}},
		{Type: agent.UsageReported, Usage: &model.Usage{Input: 1000, Output: 50}},
		{Type: agent.ToolStarted, CallID: call.ID, Tool: call.Tool, Input: call.Input},
		{Type: agent.ToolCompleted, CallID: call.ID, Tool: call.Tool, Outcome: "ok", Output: strings.Repeat(readLine, 32)},
	} {
		c.seq++
		e.Seq, e.Time, e.RunID = c.seq, time.Now(), "run"
		if err := c.driver.Append(c.lab.ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) check() error {
	events, err := c.store.Events(c.lab.ctx, conversationID, 0, math.MaxInt)
	if err == nil && int64(len(events)) != c.seq {
		err = fmt.Errorf("%d events were stored, of %d", len(events), c.seq)
	}
	return err
}
