package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/hashicorp/go-hclog"
)

// maxMessage bounds what a server sends at once. It is mcp-go's own limit over HTTP.
const maxMessage = 32 << 20

// pipes stands between mcp-go and a server that package child started. It bounds
// the lines that mcp-go reads, and keeps a server that has stopped reading from holding up its callers.
type pipes struct {
	process *child.Process
	secrets child.Secrets
	stdout  io.Reader
	lost    func(error)

	lineLength int
	writing    sync.Mutex
	outbox     chan []byte
	unsent     atomic.Int32 // in the outbox, or on their way out of it
	hungUp     chan struct{}
	hangUp     func()
	stderr     child.Tail
	copying    sync.WaitGroup
}

func startPipes(site launch.Site, program launch.Program, lost func(error)) (*pipes, error) {
	command, err := site.Command(program)
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Env, chainVariable+"="+os.Getenv(chainVariable)+" "+identityOf(site.Root))
	process, err := child.Start(command)
	if err != nil {
		return nil, err
	}
	p := &pipes{process: process, secrets: command.Secrets, stdout: child.Drain(process.Stdout), lost: lost}
	p.outbox, p.hungUp = make(chan []byte, 1024), make(chan struct{})
	p.hangUp = sync.OnceFunc(func() { close(p.hungUp) })
	log := site.Log.Named(program.Name).StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
	p.copying.Go(func() { p.secrets.Copy(io.MultiWriter(&p.stderr, log), child.Drain(process.Stderr)) })
	go p.deliver()
	return p, nil
}

func (p *pipes) Read(b []byte) (int, error) {
	n, err := p.stdout.Read(b)
	if end := bytes.LastIndexByte(b[:n], '\n'); end >= 0 {
		p.lineLength = n - end
	} else if p.lineLength += n; p.lineLength > maxMessage {
		p.lost(fmt.Errorf("sent a message past the limit of %d MiB", maxMessage>>20))
		return 0, io.EOF
	}
	if err != nil {
		p.lost(p.ending())
		return n, io.EOF
	}
	return n, nil
}

func (p *pipes) ending() error {
	if !p.process.ExitsSoon() {
		return errors.New("closed its output" + p.stderr.LastWords(p.secrets))
	}
	p.copying.Wait()
	return errors.New(p.process.Ending() + p.stderr.LastWords(p.secrets))
}

// Write sends what the pipe has room for, which is nearly always all, and leaves the rest to deliver.
func (p *pipes) Write(message []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	rest := message
	if pipe, err := p.process.Stdin.SyscallConn(); err == nil && p.unsent.Load() == 0 {
		_ = pipe.Write(func(fd uintptr) bool {
			n, _ := syscall.Write(int(fd), message)
			rest = message[max(n, 0):]
			return true
		})
	}
	switch {
	case len(rest) == 0:
	case len(p.outbox) == cap(p.outbox):
		return 0, errors.New("it has stopped reading")
	default:
		p.unsent.Add(1)
		p.outbox <- bytes.Clone(rest)
	}
	return len(message), nil
}

func (p *pipes) deliver() {
	for {
		select {
		case message := <-p.outbox:
			_, _ = p.process.Stdin.Write(message) // a server that is gone shows on its output
			p.unsent.Add(-1)
		case <-p.hungUp:
			return
		}
	}
}

// Close ends the server as the protocol asks: its input first, then signals.
func (p *pipes) Close() error {
	p.hangUp()
	_ = p.process.Stdin.Close()
	p.process.ExitsSoon()
	p.process.Close()
	return nil
}
