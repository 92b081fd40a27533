package chain

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/lines"
	"github.com/basisd/basisd/tool"
	"github.com/hashicorp/go-hclog"
)

// residentProcess is one life of a resident hook.
type residentProcess struct {
	process *child.Service
	files   stamp.Set
	consent *launch.Consent
	writing chan struct{}   // held for the length of a line
	over    chan struct{}   // closed when no more answers will come
	why     error           // set before that
	gone    context.Context // ends with the process

	mu        sync.Mutex
	waiting   map[string]chan []byte
	users     int
	shared    bool // it has had more than one request
	dismissed bool // it takes no more requests, and ends after the last
}

// startResidentProcess starts the hook, with its caller entered.
func startResidentProcess(command child.Command, log hclog.Logger) (*residentProcess, error) {
	process, err := child.StartService(command, log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}))
	if err != nil {
		return nil, err
	}
	p := &residentProcess{
		process: process, users: 1,
		writing: make(chan struct{}, 1), over: make(chan struct{}), waiting: map[string]chan []byte{},
	}
	var end func()
	p.gone, end = context.WithCancel(context.Background())
	go func() {
		defer end()
		p.why = p.listen()
		p.dismiss()
		if p.why == nil {
			process.Shutdown()
			<-process.Logged()
			p.why = &failure{process.Ending(), process.Said()}
		}
		close(p.over)
		process.Close()
	}()
	return p, nil
}

// listen hands each answer to its request, until the output ends or stops making sense.
// After a line that answers nothing, no later line can be believed.
func (p *residentProcess) listen() error {
	for answers := lines.NewReader(p.process.Output, tool.MaxOutput); ; {
		line, err := answers.Next()
		if errors.Is(err, lines.ErrTooLong) {
			return errTooLong
		} else if err != nil {
			return nil
		}
		var answer struct{ ID string }
		_ = json.Unmarshal(line, &answer)
		p.mu.Lock()
		asker := p.waiting[answer.ID]
		delete(p.waiting, answer.ID)
		p.mu.Unlock()
		if asker == nil {
			return &failure{`printed a line that is not one JSON object with the "id" of a request`, p.process.Secrets.Quote(line)}
		}
		asker <- line
	}
}

func (p *residentProcess) exchange(ctx context.Context, id string, request []byte) (reply, error) {
	answer := make(chan []byte, 1)
	p.mu.Lock()
	p.waiting[id] = answer // it stays if we give up, so that a late answer is still a known one
	p.mu.Unlock()
	if err := p.send(ctx, request); err != nil {
		p.mu.Lock()
		delete(p.waiting, id) // it was never sent
		p.mu.Unlock()
		return reply{}, err
	}
	select {
	case line := <-answer:
		return readAnswer(line, p.process.Secrets)
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	case <-p.over:
	}
	if len(answer) > 0 {
		return readAnswer(<-answer, p.process.Secrets)
	}
	return reply{}, p.why
}

func (p *residentProcess) send(ctx context.Context, line []byte) error {
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-p.writing }()
	deadline, _ := ctx.Deadline()
	_ = p.process.Stdin.SetWriteDeadline(deadline)
	if _, err := p.process.Stdin.Write(line); err != nil {
		p.dismiss() // half a line may be in the pipe; the wait for an answer says what became of it
	}
	return nil
}

func (p *residentProcess) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.dismissed {
		p.users++
		p.shared = true
	}
	return !p.dismissed
}

// failedWhileShared reports whether the process is out of service, having had other requests than the caller's.
func (p *residentProcess) failedWhileShared() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dismissed && p.shared
}

func (p *residentProcess) leave()   { p.settle(-1, false) }
func (p *residentProcess) dismiss() { p.settle(0, true) }

func (p *residentProcess) settle(users int, dismiss bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasDone := p.dismissed && p.users == 0
	p.users, p.dismissed = p.users+users, p.dismissed || dismiss
	if p.dismissed && p.users == 0 && !wasDone {
		go p.process.Shutdown()
	}
}
