package acp

import (
	"context"
	"errors"
	"time"

	"github.com/basisd/basisd/agent"
	sdk "github.com/coder/acp-go-sdk"
)

// add puts a session in the place of any that has its id.
func (s *server) add(n *session, r request) {
	s.mu.Lock()
	old := s.sessions[n.id]
	s.sessions[n.id] = n
	if old != nil {
		n.mode.Store(old.mode.Load())
	}
	s.mu.Unlock()
	if old != nil {
		old.close()
	}
	go n.offerCommands(r.answered)
}

func (s *server) find(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.sessions[id]; found != nil {
		return found, nil
	}
	return nil, notOpen(id)
}

func notOpen(id sdk.SessionId) error {
	return errorf(notFound, "the session %.80q is not open: use session/new, or session/load for a stored one", id)
}

func (s *server) newSession(ctx context.Context, r request, o opening) (any, error) {
	r.yield()
	o.SessionID = ""
	n, err := s.open(ctx, o, nil)
	if err != nil {
		return nil, err
	}
	s.add(n, r)
	return sdk.NewSessionResponse{SessionId: n.id, Modes: n.modeState()}, nil
}

func (s *server) loadSession(ctx context.Context, r request, o opening) (any, error) {
	return s.reopen(ctx, r, o, (*session).replay)
}

func (s *server) resumeSession(ctx context.Context, r request, o opening) (any, error) {
	return s.reopen(ctx, r, o, func(*session, context.Context) error { return nil })
}

// reopen opens a conversation afresh, even one that is open: the client may name other servers now.
func (s *server) reopen(ctx context.Context, r request, o opening, show func(*session, context.Context) error) (any, error) {
	old, _ := s.find(o.SessionID)
	if old != nil {
		_, done, err := old.begin(ctx)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	r.yield()
	var unstored *agent.Conversation
	_, err := s.Store.Get(ctx, string(o.SessionID))
	switch missing := errors.Is(err, agent.ErrNotFound); {
	case missing && old != nil:
		unstored, err = &agent.Conversation{ID: string(old.id), Workspace: old.workspace.Root()}, nil
	case missing:
		err = errorf(notFound, "the session %.80q was not found. One is stored from its first prompt: use session/new", o.SessionID)
	}
	if err != nil {
		return nil, err
	}
	n, err := s.open(ctx, o, unstored)
	if err != nil {
		return nil, err
	}
	if err := show(n, ctx); err != nil {
		n.close()
		return nil, err
	}
	s.add(n, r)
	return sdk.LoadSessionResponse{Modes: n.modeState()}, nil
}

func (s *server) closeSession(_ context.Context, r request, p sdk.CloseSessionRequest) (any, error) {
	s.mu.Lock()
	found := s.sessions[p.SessionId]
	delete(s.sessions, p.SessionId)
	s.mu.Unlock()
	if found == nil {
		return nil, notOpen(p.SessionId)
	}
	found.cancel()
	r.yield()
	found.close()
	return sdk.CloseSessionResponse{}, nil
}

func (s *server) listSessions(ctx context.Context, _ request, p sdk.ListSessionsRequest) (_ any, err error) {
	root := ""
	if p.Cursor != nil {
		return nil, errorf(invalidParams, "the list has one page: send no cursor")
	}
	if p.Cwd != nil {
		if root, err = s.rootOf(*p.Cwd); err != nil {
			return nil, err
		}
	}
	stored, err := s.Store.List(context.WithoutCancel(ctx), root)
	list := []sdk.SessionInfo{}
	for _, c := range stored {
		if p.Cwd != nil {
			c.Workspace = *p.Cwd // as the client spells it, since it may compare the two
		}
		if c.Seq > 0 {
			updated := c.Updated.UTC().Format(time.RFC3339)
			list = append(list, sdk.SessionInfo{SessionId: sdk.SessionId(c.ID), Cwd: c.Workspace, Title: &c.Title, UpdatedAt: new(updated)})
		}
	}
	return sdk.ListSessionsResponse{Sessions: list}, err
}
