package host

import (
	"context"
	"errors"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/run/loop"
	"github.com/basisd/basisd/tool"
)

// RunOptions are a conversation's own settings. The zero value adds nothing to the workspace's.
type RunOptions struct {
	Budget   agent.Budget        // of each Send
	Approver Approver            // in place of the workspace's; it may be asked several things at once
	Offers   func(ToolInfo) bool // narrows the roster; it is asked again each round and at each call
	Confirm  func(ToolInfo) bool // makes a call need the approver's yes, if the hooks allow it and none grants it
}

// Prepare returns a new conversation, whose every call goes through [Workspace.Call]. It does no I/O.
func (w *Workspace) Prepare(o RunOptions) (agent.Session, error) {
	setup, err := w.runSetup(o)
	if err != nil {
		return nil, err
	}
	return loop.New(setup), nil
}

// Resume returns one of this workspace's stored conversations.
func (w *Workspace) Resume(ctx context.Context, id string, o RunOptions) (agent.Session, error) {
	setup, err := w.runSetup(o)
	if err != nil {
		return nil, err
	}
	return loop.Resume(ctx, setup, id)
}

func (w *Workspace) runSetup(o RunOptions) (loop.Setup, error) {
	if w.loader.freshOnly && w.used.Swap(true) {
		return loop.Setup{}, ErrSpent
	}
	v, err := w.catalog.current()
	if err != nil {
		return loop.Setup{}, err
	}
	if w.engine.Provider == nil {
		return loop.Setup{}, ErrNoProvider
	}
	system := func(offers func(string) bool) string {
		return v.system(w.loader.system, offers, w.loader.hub.Instructions(offers))
	}
	return loop.Setup{
		Provider: w.engine.Provider, Model: w.engine.Model, Effort: w.engine.Effort, Store: w.loader.runtime.store,
		System: system, Header: v.header, Root: w.Root(), Compaction: w.loader.compaction, Budget: o.Budget,
		Tools: toolbox{w, o}, Expand: w.expand, Bundle: v.own, Bundles: v.bundles, NoRoles: w.loader.noRoles,
	}, nil
}

func (w *Workspace) expand(prompt string) (string, error) {
	v, err := w.catalog.current()
	if err != nil {
		return "", err
	}
	return v.Expand(prompt)
}

// toolbox is a workspace as a run sees it.
type toolbox struct {
	w *Workspace
	RunOptions
}

func (t toolbox) Hold(ctx context.Context) (context.Context, func(), error) {
	_, ctx, leave, err := t.w.catalog.enter(ctx, "")
	return ctx, leave, err
}

func (t toolbox) offers(info ToolInfo) bool { return t.Offers == nil || t.Offers(info) }

func (t toolbox) List(ctx context.Context, bundle string) (specs []tool.Spec) {
	for _, info := range t.w.list(ctx, Request{bundle: bundle, runOffers: t.offers}) {
		specs = append(specs, info.Spec)
	}
	return specs
}

func (t toolbox) Call(ctx context.Context, c loop.Call) (tool.Result, string) {
	result, err := t.w.Call(ctx, Request{
		Tool: t.w.catalog.calledInRuns(c.Tool), Input: c.Input, Agent: c.Agent, Session: c.Session, OnProgress: c.OnProgress,
		relay: func(ctx context.Context, a Approval, wait func() (bool, error)) (bool, error) {
			return c.Ask(ctx, loop.Question(a), wait)
		},
		Approver: t.Approver, id: c.ID, bundle: c.Bundle, confirm: t.Confirm,
		runOffers: func(info ToolInfo) bool { return t.offers(info) && c.Offers(info.Name) },
	})
	if errors.Is(err, ErrClosed) {
		<-ctx.Done() // which Hold is about to end; a run that went on meanwhile would ask its model again
	}
	outcome := OutcomeOf(result, err)
	if err != nil {
		result = tool.Errorf("%v", err)
	}
	return result, string(outcome)
}
