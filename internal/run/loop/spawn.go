package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/tool"
)

const (
	spawnName = "spawn"
	maxDepth  = 2

	subagentNote = "Another agent has given you this task, and will read only your last message: make that a complete answer."
)

type spawnInput struct {
	Task   string `json:"task" jsonschema:"The whole task. The subagent sees nothing of this conversation."`
	Bundle string `json:"bundle,omitempty" jsonschema:"The kind of agent to use."`
	Role   string `json:"role,omitempty" jsonschema:"Instructions on who it is and how to work."`
}

func spawn(ctx context.Context, call tool.Call, in spawnInput) (tool.Result, error) {
	parent, err := workerOf(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	w, err := parent.child(in)
	if err != nil {
		return tool.Result{}, err
	}
	if err := w.record(agent.Event{Type: agent.AgentSpawned, CallID: call.ID, Bundle: w.bundle.Name, Text: in.Task}); err != nil {
		return tool.Result{}, err
	}
	report, err := w.work(ctx)
	end := ending(agent.AgentFinished, report, err)
	end.CallID = call.ID
	_ = w.record(end) // a failure here aborts the run
	switch {
	case err != nil:
		return tool.Result{}, fmt.Errorf("the subagent failed: %w", err)
	case report.Status == agent.Stopped:
		return tool.Errorf("the subagent was stopped by its %s before it had finished. It last said: %q",
			report.StoppedBy, report.Text), nil
	}
	return tool.Text(report.Text), nil
}

// child returns a subagent. It calls through its parent's toolbox and spends from its parent's account, so it can
// hold no more, but for its bundle's own tools, and those only where its parent's roster and posture allow them.
func (w *worker) child(in spawnInput) (*worker, error) {
	switch {
	case strings.TrimSpace(in.Task) == "":
		return nil, errors.New("the task is empty")
	case in.Role != "" && w.NoRoles:
		return nil, errors.New("roles cannot be invented here: name a bundle, or give the task alone")
	}
	child := &worker{
		Setup: w.Setup, session: w.session, journal: w.journal, depth: w.depth + 1, bundle: w.bundle,
		account: newAccount(agent.Budget{}, w.account),
	}
	child.offers = func(name string) bool { return w.offers(name) && (name != spawnName || child.depth < maxDepth) }
	if in.Bundle != "" {
		b, err := w.findBundle(in.Bundle)
		if err != nil {
			return nil, err
		}
		child.become(b)
	}
	child.name = strings.TrimPrefix(fmt.Sprintf("%s.%d", w.name, w.spawned.Add(1)), ".")
	child.system = paragraphs(child.bundle.Prompt, w.System(child.offers), in.Role, subagentNote)
	return child, nil
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
