// Package acp serves a workspace's agent to an editor, over the Agent Client Protocol.
package acp

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	sdk "github.com/coder/acp-go-sdk"
	"github.com/hashicorp/go-hclog"
)

// Store is one that can list its conversations.
type Store interface {
	agent.Store
	List(ctx context.Context, workspace string) ([]agent.Conversation, error)
}

// Config is what a server needs of its host.
type Config struct {
	Version string
	Store   Store // the one that Open's workspaces use
	Budget  agent.Budget
	Log     hclog.Logger

	// Root returns the workspace that a session's folder belongs to.
	Root func(cwd string) (string, error)

	// Open opens a workspace for one session, which will close it.
	Open func(ctx context.Context, root string, servers []host.MCPServer) (*host.Workspace, error)

	// Standing, unless it is nil, answers the hooks' questions in place of the user.
	Standing host.Approver
}

// lastWords is how long a client that is being left has to read what remains.
const lastWords = 2 * time.Second

// server is one client's connection.
type server struct {
	Config

	// Not the SDK's AgentSideConnection, on which a second prompt cancels the first.
	conn    *sdk.Connection
	life    context.Context
	started chan struct{}  // the last request has taken effect, or is under way
	pending sync.WaitGroup // requests whose answers are not written yet

	shows atomic.Pointer[sdk.ElicitationCapabilities] // nil if the client has declared none

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// Serve speaks to one client until its input ends, its output breaks or ctx ends.
// When it returns, every run has been cancelled and recorded, and every workspace closed.
func Serve(ctx context.Context, c Config, in io.Reader, out io.Writer) {
	life, end := context.WithCancel(ctx)
	defer end()
	s := &server{Config: c, life: life, started: make(chan struct{}, 1), sessions: map[sdk.SessionId]*session{}}

	// A write to a pipe of our own can be abandoned, so a client that has stopped reading cannot hold a run open.
	outbox, outgoing := io.Pipe()
	flushed := make(chan struct{})
	go func() {
		_, _ = io.Copy(out, outbox)
		_ = outbox.Close()
		end()
		close(flushed)
	}()
	inbox, incoming := io.Pipe()
	defer incoming.Close()
	s.conn = sdk.NewConnection(s.handle, outgoing, inbox)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(c.Log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}), nil)))

	context.AfterFunc(life, func() { time.AfterFunc(lastWords, func() { _ = outbox.Close() }) })
	s.forward(in, incoming, outgoing)
	end()
	s.pending.Wait()
	var closing sync.WaitGroup
	for _, open := range s.sessions {
		closing.Go(open.close)
	}
	closing.Wait()
	_ = outgoing.Close()
	select {
	case <-flushed:
	case <-time.After(lastWords):
	}
}

// request is one that is being handled.
type request struct {
	params   json.RawMessage
	answered <-chan struct{} // closes once the answer is written, or the client withdraws the request
	yield    func()          // lets the next message in, before a wait
}

var methods = map[string]func(*server, context.Context, request) (any, error){
	sdk.AgentMethodInitialize:     method((*server).initialize),
	sdk.AgentMethodSessionNew:     method((*server).newSession),
	sdk.AgentMethodSessionLoad:    method((*server).loadSession),
	sdk.AgentMethodSessionResume:  method((*server).resumeSession),
	sdk.AgentMethodSessionClose:   method((*server).closeSession),
	sdk.AgentMethodSessionList:    method((*server).listSessions),
	sdk.AgentMethodSessionSetMode: method((*server).setMode),
	sdk.AgentMethodSessionPrompt:  method((*server).prompt),
}

func method[P any](do func(*server, context.Context, request, P) (any, error)) func(*server, context.Context, request) (any, error) {
	return func(s *server, ctx context.Context, r request) (any, error) {
		var params P
		if err := json.Unmarshal(r.params, &params); err != nil {
			return nil, errorf(invalidParams, "the params cannot be read: %v", err)
		}
		return do(s, ctx, r, params)
	}
}

func (s *server) handle(ctx context.Context, name string, params json.RawMessage) (any, *sdk.RequestError) {
	r := request{params, ctx.Done(), sync.OnceFunc(func() { s.started <- struct{}{} })}
	defer r.yield()
	s.pending.Add(1)
	defer context.AfterFunc(ctx, s.pending.Done) // the SDK ends ctx when it has written the answer
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	do := methods[name]
	if do == nil {
		return nil, sdk.NewMethodNotFound(name)
	}
	result, err := do(s, ctx, r)
	return result, rpcError(err)
}

func (s *server) initialize(_ context.Context, _ request, p sdk.InitializeRequest) (any, error) {
	s.shows.Store(p.ClientCapabilities.Elicitation)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "basisd", Version: s.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}
