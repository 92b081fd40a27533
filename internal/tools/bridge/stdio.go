package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/lines"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// maxMessage bounds what a server sends at once. It is mcp-go's own limit over HTTP.
const maxMessage = 32 << 20

// pipes is the transport to a server that package child started. Unlike mcp-go's, it bounds a line, finds a message
// behind stray output, decodes only the envelope, and lets no server that has stopped reading hold up its callers.
type pipes struct {
	process *child.Service
	log     hclog.Logger
	lost    func(error)
	outbox  chan []byte
	pending sync.Map // a request's id, as JSON text, to its chan reply

	onNotification func(mcp.JSONRPCNotification)
	onRequest      transport.RequestHandler
	noteCallers    func(context.Context) context.Context // runs before the next line is read
}

type reply struct {
	*transport.JSONRPCResponse
	err error
}

func startPipes(site launch.Site, program launch.Program, lost func(error)) (*pipes, error) {
	command, err := site.Command(program)
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Env, chainVariable+"="+os.Getenv(chainVariable)+" "+identityOf(site.Root))
	log := site.Log.Named(program.Name)
	process, err := child.StartService(command, log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}))
	if err != nil {
		return nil, err
	}
	return &pipes{process: process, log: log, lost: lost, outbox: make(chan []byte, 1024)}, nil
}

func (p *pipes) SetNotificationHandler(fn func(mcp.JSONRPCNotification)) { p.onNotification = fn }
func (p *pipes) SetRequestHandler(fn transport.RequestHandler)           { p.onRequest = fn }
func (p *pipes) GetSessionId() string                                    { return "" }

// Start comes after the handlers are set. ctx is the connection's life.
func (p *pipes) Start(ctx context.Context) error {
	go p.deliver()
	go p.read(ctx)
	return nil
}

// Close ends the server as the protocol asks: its input first, then signals.
func (p *pipes) Close() error {
	p.process.Shutdown()
	p.process.Close()
	return nil
}

// SendRequest takes only what a connection sends: a number for an id, and params that are compact JSON.
func (p *pipes) SendRequest(ctx context.Context, r transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	id, replies := strconv.FormatInt(r.ID.Value().(int64), 10), make(chan reply, 1)
	p.pending.Store(id, replies)
	defer p.pending.Delete(id)
	start := `{"jsonrpc":"2.0","id":` + id + `,"method":"` + r.Method + `","params":`
	if err := p.send(slices.Concat([]byte(start), r.Params.(json.RawMessage), []byte("}\n"))); err != nil {
		return nil, err
	}
	select {
	case got := <-replies:
		return got.JSONRPCResponse, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipes) SendNotification(_ context.Context, n mcp.JSONRPCNotification) error {
	return p.send(append(rawjson.Must(n), '\n'))
}

func (p *pipes) send(line []byte) error {
	select {
	case p.outbox <- line:
		return nil
	default:
		return errors.New("it has stopped reading")
	}
}

func (p *pipes) deliver() {
	for out := bufio.NewWriter(p.process.Stdin); ; {
		select {
		case line := <-p.outbox:
			_, _ = out.Write(line) // a server that is gone shows on its output
			if len(p.outbox) == 0 {
				_ = out.Flush()
			}
		case <-p.process.Exited():
			return
		}
	}
}

func (p *pipes) read(ctx context.Context) {
	for output := lines.NewReader(p.process.Output, maxMessage); ; {
		line, err := output.Next()
		if err != nil {
			p.lost(p.ending(err))
			return
		}
		m := messageOf(line)
		switch {
		case m == nil:
			p.stray(line)
		case m.Method == "":
			p.settle(m.ID, replyOf(m))
		case m.ID == nil:
			n := mcp.JSONRPCNotification{Notification: mcp.Notification{Method: m.Method}}
			_ = json.Unmarshal(m.Params, &n.Params) // it may have none
			p.onNotification(n)
		default:
			go p.respond(p.noteCallers(ctx), m)
		}
	}
}

// stray takes a line that is no message. It may hold a reply, whole or broken, or only quote one that is yet to come.
// So it settles a call only if nothing better has soon after.
func (p *pipes) stray(line []byte) {
	const grace = 250 * time.Millisecond
	text := p.process.Secrets.Quote(line)
	p.log.Debug("it printed what is not a message", "text", text)
	id, r := repliedTo(line), reply{err: fmt.Errorf("its reply is not JSON-RPC: %s", text)}
	if m := replyBehind(line); m != nil {
		id, r = m.ID, replyOf(m)
	}
	if _, waits := p.pending.Load(string(id)); waits {
		time.AfterFunc(grace, func() { p.settle(id, r) })
	}
}

func replyOf(m *envelope) reply {
	return reply{JSONRPCResponse: &transport.JSONRPCResponse{Result: m.Result, Error: m.Error}}
}

func (p *pipes) settle(id json.RawMessage, r reply) {
	if replies, waits := p.pending.LoadAndDelete(string(id)); waits {
		replies.(chan reply) <- r
	}
}

func (p *pipes) respond(ctx context.Context, m *envelope) {
	request := transport.JSONRPCRequest{Method: m.Method, Params: m.Params}
	if json.Unmarshal(m.ID, &request.ID) != nil {
		return
	}
	if response, _ := p.onRequest(ctx, request); response != nil {
		_ = p.send(append(rawjson.Must(response), '\n'))
	}
}

func (p *pipes) ending(err error) error {
	switch {
	case errors.Is(err, lines.ErrTooLong):
		return fmt.Errorf("sent a message past the limit of %d MiB", maxMessage>>20)
	case !p.process.ExitsSoon():
		return errors.New("closed its output" + p.process.LastWords())
	}
	<-p.process.Logged()
	return errors.New(p.process.Ending() + p.process.LastWords())
}
