package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

const (
	maxParallel      = 8 // of one agent's calls
	progressInterval = 100 * time.Millisecond

	outcomeOK         = "ok"
	notRun            = "not run: " // starts the result of a call that is known to have had no effect
	interruptedNotice = "interrupted: this call was cut off while it ran, and has not been repeated. " +
		"It may or may not have had its effect: check before you try again."
)

// toolCalls gives a model's calls ids of ours, and inputs that any JSON reader can take.
func toolCalls(calls []model.Call) []agent.ToolCall {
	var all []agent.ToolCall
	for _, c := range calls {
		input, _, err := rawjson.Parse([]byte(cmp.Or(strings.TrimSpace(c.Arguments), "{}")))
		if err != nil || input[0] != '{' {
			input = rawjson.Must(c.Arguments)
		}
		all = append(all, agent.ToolCall{ID: ident.New(), ModelID: c.ID, Tool: c.Name, Input: input})
	}
	return all
}

// argumentsOf is the input as the model wrote it.
func argumentsOf(c agent.ToolCall) (text string) {
	if json.Unmarshal(c.Input, &text) != nil {
		return string(c.Input)
	}
	return text
}

const unapprovedNotice = notRun + "the run was stopped while the call waited for approval"

func skipped(c agent.ToolCall, why string) agent.Event {
	return agent.Event{Type: agent.ToolCompleted, CallID: c.ID, Tool: c.Tool, Outcome: "skipped", Output: notRun + why}
}

// runCalls answers every call of a reply. Neighbours that only read run together, as do neighbouring
// spawns, and any other call runs alone, in its turn.
func (w *worker) runCalls(ctx context.Context, calls []agent.ToolCall, tools []tool.Spec, lastIsCut bool) error {
	var running sync.WaitGroup
	slots := make(chan struct{}, maxParallel)
	for i, c := range calls {
		reads := slices.ContainsFunc(tools, func(s tool.Spec) bool { return s.Name == c.Tool && s.SideEffect == tool.ReadOnly })
		if !reads || i > 0 && (c.Tool == spawnName) != (calls[i-1].Tool == spawnName) { // a subagent may write
			running.Wait()
		}
		slots <- struct{}{}
		if why := w.reasonToSkip(ctx, lastIsCut && i == len(calls)-1); why != "" {
			_ = w.record(skipped(c, why))
			<-slots
			continue
		}
		if w.record(agent.Event{Type: agent.ToolStarted, CallID: c.ID, Tool: c.Tool, Input: c.Input}) != nil {
			break
		}
		running.Go(func() {
			_ = w.record(w.call(ctx, c))
			<-slots
		})
		if !reads {
			running.Wait()
		}
	}
	running.Wait()
	return w.record() // the first failure to record, if there was one
}

func (w *worker) reasonToSkip(ctx context.Context, cut bool) string {
	switch {
	case ctx.Err() != nil:
		return "the run was stopped first"
	case !w.account.takeCall():
		return "the run's budget of tool calls is spent"
	case cut: // what is left of its input could be valid, and mean something else
		return "the reply reached the limit on output inside this call: do the work in smaller calls"
	}
	return ""
}

// call makes a call, and returns the event that completes it.
func (w *worker) call(ctx context.Context, c agent.ToolCall) agent.Event {
	about := func(e agent.Event) agent.Event {
		e.CallID, e.Tool = c.ID, c.Tool
		return e
	}
	progress := throttle{pass: func(p tool.Progress) {
		_ = w.record(about(agent.Event{Type: agent.ToolProgress, Done: p.Done, Total: p.Total, Text: p.Message}))
	}}
	unapproved := false
	result, outcome := w.Tools.Call(context.WithValue(ctx, workerKey{}, w), Call{
		ID: c.ID, Tool: c.Tool, Input: []byte(argumentsOf(c)), Session: w.session, Agent: path.Join("basisd", w.name),
		Bundle: w.bundle.Name, Offers: w.offers, OnProgress: progress.offer,
		Ask: func(ctx context.Context, q Question, wait func() (bool, error)) (yes bool, err error) {
			if post := w.journal.order.Post; post != nil {
				wait = post(ctx, q)
			}
			_ = w.record(about(agent.Event{Type: agent.PermissionRequested, Hook: q.AskedBy, Text: q.Reason, Input: q.Input}))
			defer func() {
				unapproved = !yes || err != nil || ctx.Err() != nil
				_ = w.record(about(agent.Event{Type: agent.PermissionResolved, Allowed: new(!unapproved)}))
			}()
			return wait()
		},
	})
	progress.close()
	if outcome == string(agent.Interrupted) && unapproved {
		result = tool.Errorf("%s", unapprovedNotice)
	} else if outcome == string(agent.Interrupted) && !strings.HasPrefix(result.Text(), notRun) {
		result = tool.Errorf("%s", interruptedNotice)
	}
	end := agent.Event{Type: agent.ToolCompleted, Outcome: outcome, Output: result.Text()}
	for _, content := range result.Content {
		if content.Type == tool.ImageContent {
			end.Images = append(end.Images, content)
		}
	}
	return about(end)
}

// throttle keeps a talkative tool from filling the store, and a late one from speaking after its result.
type throttle struct {
	pass func(tool.Progress)

	mu     sync.Mutex
	last   time.Time
	closed bool
}

func (t *throttle) offer(p tool.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if sum := p.Done + p.Total; !math.IsNaN(sum) && !math.IsInf(sum, 0) && !t.closed && time.Since(t.last) >= progressInterval {
		t.last = time.Now()
		t.pass(p)
	}
}

func (t *throttle) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}
