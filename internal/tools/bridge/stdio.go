package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/lines"
)

// maxMessage bounds what a server sends at once. It is mcp-go's own limit over HTTP.
const maxMessage = 32 << 20

// pipes stands between mcp-go and a server that package child started. It bounds
// the lines that mcp-go reads, and keeps a server that has stopped reading from holding up its callers.
type pipes struct {
	process  *child.Service
	messages *lines.Reader
	unread   net.Buffers // of the current message, which it lets go of once that is read
	lost     func(error)
	outbox   chan []byte
}

func startPipes(site launch.Site, program launch.Program, lost func(error)) (*pipes, error) {
	command, err := site.Command(program)
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Env, chainVariable+"="+os.Getenv(chainVariable)+" "+identityOf(site.Root))
	log := site.Log.Named(program.Name).StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
	process, err := child.StartService(command, log)
	if err != nil {
		return nil, err
	}
	p := &pipes{process: process, messages: lines.NewReader(process.Output, maxMessage), lost: lost, outbox: make(chan []byte, 1024)}
	go p.deliver()
	return p, nil
}

func (p *pipes) Read(b []byte) (int, error) {
	if len(p.unread) == 0 {
		message, err := p.messages.Next()
		if err != nil {
			p.lost(p.ending(err))
			return 0, io.EOF
		}
		p.unread = net.Buffers{message, []byte("\n")}
	}
	n, _ := p.unread.Read(b) // its only error is the message's end
	return n, nil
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

func (p *pipes) Write(message []byte) (int, error) {
	select {
	case p.outbox <- bytes.Clone(message):
		return len(message), nil
	default:
		return 0, errors.New("it has stopped reading")
	}
}

func (p *pipes) deliver() {
	for {
		select {
		case message := <-p.outbox:
			_, _ = p.process.Stdin.Write(message) // a server that is gone shows on its output
		case <-p.process.Exited():
			return
		}
	}
}

// Close ends the server as the protocol asks: its input first, then signals.
func (p *pipes) Close() error {
	p.process.Shutdown()
	p.process.Close()
	return nil
}
