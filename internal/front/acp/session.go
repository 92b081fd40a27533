package acp

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	sdk "github.com/coder/acp-go-sdk"
)

// session is a conversation that the client has open.
type session struct {
	server       *server
	id           sdk.SessionId
	workspace    *host.Workspace
	conversation agent.Session
	mode         atomic.Pointer[mode]
	askers       sync.Map // the subagent whose call awaits permission, by the call's id
	closed       chan struct{}

	mu      sync.Mutex
	endTurn context.CancelFunc // nil between prompts
}

// begin takes the session for one request at a time.
func (s *session) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endTurn != nil {
		return nil, nil, agent.ErrBusy
	}
	ctx, s.endTurn = context.WithCancel(ctx)
	return ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endTurn()
		s.endTurn = nil
	}, nil
}

func (s *session) cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endTurn != nil {
		s.endTurn()
	}
}

// close waits for a run to be recorded, and ends the session's servers and plugins.
func (s *session) close() {
	close(s.closed)
	if err := s.workspace.Close(); err != nil {
		s.server.Log.Warn("closing a session", "error", err)
	}
}

// send cannot usefully fail: output that breaks ends the server.
func (s *session) send(update sdk.SessionUpdate) {
	notification := sdk.SessionNotification{SessionId: s.id, Update: update}
	_ = s.server.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, notification)
}

// settling is a client's time to take in a new session. Zed drops an update that comes on the heels of the answer.
const settling = 100 * time.Millisecond

// offerCommands keeps the client's list of templates and skills up to date, until the session closes.
func (s *session) offerCommands(answered <-chan struct{}) {
	changed := make(chan struct{}, 1)
	defer s.workspace.OnChange(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	<-answered
	time.Sleep(settling)
	var sent []sdk.AvailableCommand
	for {
		now := commandsOf(s.workspace.Prompts())
		select {
		case <-s.closed:
			return
		default:
		}
		if !reflect.DeepEqual(now, sent) {
			sent = now
			s.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: now}})
		}
		select {
		case <-changed:
		case <-s.closed:
		}
	}
}

func commandsOf(prompts []host.Prompt) []sdk.AvailableCommand {
	commands := []sdk.AvailableCommand{}
	for _, p := range prompts {
		command := sdk.AvailableCommand{Name: p.Name, Description: p.Description}
		if hint := cmp.Or(p.ArgumentHint, strings.Join(p.Arguments, " ")); hint != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
		}
		commands = append(commands, command)
	}
	return commands
}

// replay shows the client the stored conversation.
func (s *session) replay(ctx context.Context) error {
	stored, err := s.server.Store.Get(ctx, string(s.id))
	if err != nil {
		return err
	}
	t := s.newTeller(true)
	for e, err := range agent.Events(ctx, s.server.Store, stored.ID, 0) {
		if err != nil {
			return err
		}
		t.tell(e)
	}
	if stored.Status == agent.Interrupted {
		t.giveUp()
	}
	return nil
}
