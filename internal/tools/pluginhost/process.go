package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/plugins/proto"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	pluginrunner "github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// pingTimeout is how long a plugin has to show that it is alive, after a call was given up on.
const pingTimeout = 2 * time.Second

// window is fixed, or gRPC would follow each reply with a ping to measure a link that is only a local socket.
const window = 1 << 20

// startTimeout bounds the handshake, and then the listing of tools.
var startTimeout = 15 * time.Second

// process is one life of a plugin.
type process struct {
	runner  *runner
	client  *plugin.Client
	conn    plugin.ClientProtocol
	rpc     proto.PluginClient
	catalog *proto.Catalog
	letGo   context.CancelFunc // ends the Open stream
	done    chan struct{}
	close   sync.Once
}

func startProcess(ctx context.Context, command child.Command, open *proto.OpenRequest, log hclog.Logger) (*process, error) {
	starting, abandon := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, abandon)()
	r := &runner{command: command, cancelled: starting}
	p := &process{runner: r, letGo: func() {}, done: make(chan struct{})}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  proto.Handshake(),
		VersionedPlugins: proto.Versions(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window)},
		Logger:           quiet{log},
		SyncStdout:       logWriter{log, command.Secrets, nil},
		SyncStderr:       logWriter{log, command.Secrets, r},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (pluginrunner.Runner, error) {
			r.command.Env, r.socketDir, r.listenDir = append(r.command.Env, handshake.Env...), socketDir, socketDir
			if command.Sandbox != nil {
				return r, r.shareFolder()
			}
			return r, nil
		},
	})
	// Once connected nobody needs the socket's name, and so none is left behind if we are killed.
	defer func() { _ = os.RemoveAll(r.socketDir) }()

	if _, err := p.client.Start(); err != nil {
		p.Close()
		return nil, r.explain(err)
	}
	overdue := time.AfterFunc(startTimeout, abandon)
	err := p.open(open)
	if !overdue.Stop() {
		err = fmt.Errorf("it did not list its tools within %s", startTimeout)
	}
	if err != nil {
		err = p.describe(err)
		p.Close()
		return nil, err
	}
	return p, nil
}

// socketParent is the temporary folder, unless its name would overflow a socket address.
func socketParent() string {
	if dir := os.TempDir(); len(dir) <= 60 && dir[0] == '/' {
		return filepath.Clean(dir)
	}
	return "/tmp"
}

func (p *process) open(request *proto.OpenRequest) (err error) {
	if p.conn, err = p.client.Client(); err != nil {
		return err
	}
	service, err := p.conn.Dispense(proto.Name)
	if err != nil {
		return err
	}
	p.rpc = service.(proto.PluginClient)
	var ctx context.Context
	ctx, p.letGo = context.WithCancel(context.Background())
	stream, err := p.rpc.Open(ctx, request, grpc.MaxCallRecvMsgSize(proto.MaxMessage))
	if err != nil {
		return err
	}
	if p.catalog, err = stream.Recv(); err != nil {
		return err
	}
	go func() {
		defer close(p.done)
		for err := error(nil); err == nil; {
			_, err = stream.Recv()
		}
	}()
	return nil
}

// Done is closed when the Open stream ends: the plugin has died, or hung up.
func (p *process) Done() <-chan struct{} { return p.done }

// Ending says how a plugin that is Done ended.
func (p *process) Ending() string {
	p.Close()
	return p.runner.process.Ending()
}

// Close ends the plugin: first by letting go of it, then with signals.
func (p *process) Close() {
	p.close.Do(func() {
		p.letGo()
		process := p.runner.process
		if process == nil {
			return
		}
		if p.catalog != nil {
			<-p.done // or the call that follows one which found it dead could still be sent to it
			process.ExitsSoon()
		}
		process.Stop()
		p.client.Kill() // frees go-plugin's own side, and waits for the last of the output
		process.Close()
	})
}

// describe words a failed RPC. If the connection is gone, that is the plugin's end, and it says how that came.
func (p *process) describe(err error) error {
	s := status.Convert(err)
	switch s.Code() {
	case codes.Unavailable:
		if p.runner.process.ExitsSoon() {
			ending := p.Ending() // first, since it waits for the last of the output
			return fmt.Errorf("it %s%s", ending, p.runner.process.LastWords())
		}
	case codes.ResourceExhausted:
		return fmt.Errorf("a message is past the limit of %d MiB: %s", proto.MaxMessage>>20, s.Message())
	}
	return errors.New(p.runner.command.Secrets.Quote([]byte(s.Message())))
}

// checkAlive ends a plugin that no longer answers at all, so that it is restarted.
func (p *process) checkAlive() {
	frozen := time.AfterFunc(pingTimeout, p.runner.process.Stop)
	defer frozen.Stop()
	_ = p.conn.Ping() // any answer will do, "unimplemented" too
}
