// Package loop makes runs: it asks a model, runs the tools that it calls, and goes round until
// there is an answer or a bound is reached. Package agent has the types that an embedder sees of it.
package loop

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/tool"
)

// Session is the one [agent.Session].
type Session struct {
	agent.Session // nil: it lends its private method

	id    string
	setup Setup

	sending sync.Mutex
	stored  bool
	state   *state
}

// New returns an empty conversation. It does no I/O: the first Send stores it.
func New(setup Setup) *Session { return &Session{id: ident.New(), setup: setup, state: newState()} }

// Resume returns a stored conversation. It keeps its bundle, unless the setup has another.
func Resume(ctx context.Context, setup Setup, id string) (agent.Session, error) {
	if setup.Store == nil {
		return nil, agent.ErrNoStore
	}
	c, err := setup.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if c.Workspace != setup.Root {
		return nil, &agent.ElsewhereError{ID: id, Workspace: c.Workspace}
	}
	s := &Session{id: id, setup: setup, stored: true, state: newState()}
	if err := s.state.catchUp(ctx, setup.Store, id); err != nil {
		return nil, err
	}
	if name := s.state.bundle; name != "" && setup.Bundle == nil {
		b, err := setup.findBundle(name)
		if err != nil {
			return nil, fmt.Errorf("conversation %s cannot go on as it began: %w", id, err)
		}
		s.setup.Bundle = &b
	}
	return s, nil
}

// ID names the conversation, for Resume.
func (s *Session) ID() string { return s.id }

// Send is Perform under a new id.
func (s *Session) Send(ctx context.Context, prompt string, listen func(agent.Event)) (agent.Report, error) {
	return s.Perform(ctx, Order{RunID: ident.New(), Prompt: prompt}, listen)
}

func (s *Session) expand(prompt string) (_ string, err error) {
	if s.setup.Expand != nil && len(prompt) <= tool.MaxInput {
		prompt, err = s.setup.Expand(prompt)
	}
	switch {
	case len(prompt) > tool.MaxInput:
		return "", fmt.Errorf("the prompt is over the limit of %d MiB", tool.MaxInput>>20)
	case strings.TrimSpace(prompt) == "":
		return "", err
	}
	return prompt, err
}

// drive takes the conversation, and reads what others have added to it.
func (s *Session) drive(ctx context.Context) (agent.Driver, error) {
	store := s.setup.Store
	if store == nil {
		return nowhere{}, nil
	}
	if !s.stored {
		if err := store.Create(ctx, agent.Conversation{ID: s.id, Workspace: s.setup.Root}); err != nil {
			return nil, err
		}
		s.stored = true
	}
	driver, err := store.Drive(ctx, s.id)
	if err != nil {
		return nil, err
	}
	if err := s.state.catchUp(ctx, store, s.id); err != nil {
		driver.Release()
		return nil, err
	}
	return driver, nil
}

// nowhere drives a conversation that has no store.
type nowhere struct{}

func (nowhere) Append(context.Context, ...agent.Event) error { return nil }
func (nowhere) Release()                                     {}
