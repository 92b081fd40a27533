package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/basisd/basisd/tool"
)

const (
	spawnName = "spawn"
	maxDepth  = 2

	subagentNote = "Another agent has given you this task, and will read only your last message: make that a complete answer."
)

type spawnInput struct {
	Task string `json:"task" jsonschema:"The whole task. The subagent sees nothing of this conversation."`
	Role string `json:"role,omitempty" jsonschema:"Instructions on who it is and how to work."`
}

func spawn(ctx context.Context, call tool.Call, in spawnInput) (tool.Result, error) {
	parent, err := workerOf(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if strings.TrimSpace(in.Task) == "" {
		return tool.Errorf("the task is empty"), nil
	}
	w := parent.child(in.Role)
	if err := w.record(Event{Type: AgentSpawned, CallID: call.ID, Text: in.Task}); err != nil {
		return tool.Result{}, err
	}
	report, err := w.work(ctx)
	end := report.event(AgentFinished, err)
	end.CallID = call.ID
	_ = w.record(end) // a failure here aborts the run
	switch {
	case err != nil:
		return tool.Result{}, fmt.Errorf("the subagent failed: %w", err)
	case report.Status == Stopped:
		return tool.Errorf("the subagent was stopped by its %s before it had finished. It last said: %q", report.StoppedBy, report.Text), nil
	}
	return tool.Text(report.Text), nil
}

// child returns a subagent. It calls through its parent's toolbox and spends from its parent's account, so it can hold no more.
func (w *worker) child(role string) *worker {
	child := &worker{
		Setup: w.Setup, session: w.session, journal: w.journal, depth: w.depth + 1,
		name:    strings.TrimPrefix(fmt.Sprintf("%s.%d", w.name, w.spawned.Add(1)), "."),
		system:  paragraphs(w.System, role, subagentNote),
		account: newAccount(Budget{}, w.account),
	}
	child.offers = func(name string) bool { return w.offers(name) && (name != spawnName || child.depth < maxDepth) }
	return child
}

func paragraphs(texts ...string) (joined string) {
	for _, text := range texts {
		joined = strings.TrimSpace(joined + "\n\n" + text)
	}
	return joined
}
