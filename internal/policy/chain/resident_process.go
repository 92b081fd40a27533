package chain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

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
	outbox  chan *question  // to the one goroutine that writes
	over    chan struct{}   // closed when no more answers will come
	why     error           // set before that
	gone    context.Context // ends with the process

	mu        sync.Mutex
	waiting   map[string]*question
	users     int
	shared    bool // it has had more than one request
	dismissed bool // it takes no more requests, and ends after the last
}

// question is a request that awaits its answer.
type question struct {
	answer  chan []byte
	timer   *time.Timer
	timeout time.Duration

	// Guarded by the process's lock.
	line      []byte // until it is sent
	place     int    // in the order of sending; behind all others until then
	overtaken bool   // a later request has been answered while its time ran
}

// startResidentProcess starts the hook, with its caller entered.
func startResidentProcess(command child.Command, log hclog.Logger) (*residentProcess, error) {
	process, err := child.StartService(command, log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}))
	if err != nil {
		return nil, err
	}
	p := &residentProcess{
		process: process, users: 1,
		outbox: make(chan *question), over: make(chan struct{}), waiting: map[string]*question{},
	}
	var end func()
	p.gone, end = context.WithCancel(context.Background())
	go p.write()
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
		if !p.deliver(answer.ID, line) {
			return &failure{`printed a line that is not one JSON object with the "id" of a request`, p.process.Secrets.Quote(line)}
		}
	}
}

// deliver gives a request its answer, and starts the time of those behind it afresh.
// A hook that works through a queue is busy, not broken, and to replace it would lose what it remembers.
func (p *residentProcess) deliver(id string, line []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	answered := p.waiting[id]
	if answered == nil {
		return false
	}
	delete(p.waiting, id)
	answered.answer <- line
	for _, q := range p.waiting {
		if q.overtaken = q.place < answered.place; !q.overtaken {
			q.timer.Reset(q.timeout)
		}
	}
	return true
}

func (p *residentProcess) write() {
	for place := 0; ; place++ {
		select {
		case q := <-p.outbox:
			p.mu.Lock()
			line := q.line
			q.line, q.place = nil, place
			p.mu.Unlock()
			if _, err := p.process.Stdin.Write(line); err != nil {
				p.dismiss() // the wait for an answer says what became of it
			}
		case <-p.over:
			return
		}
	}
}

func (p *residentProcess) exchange(ctx context.Context, id string, request []byte, timeout time.Duration) (reply, error) {
	q := &question{line: request, answer: make(chan []byte, 1), timer: time.NewTimer(timeout), timeout: timeout, place: math.MaxInt}
	defer q.timer.Stop()
	p.mu.Lock()
	p.waiting[id] = q // once sent it stays if we give up, so that a late answer is still a known one
	p.mu.Unlock()
	outbox := p.outbox
	defer func() {
		if outbox != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.waiting, id)
		}
	}()
	for {
		select {
		case outbox <- q:
			outbox = nil
		case line := <-q.answer:
			return readAnswer(line, p.process.Secrets)
		case <-q.timer.C:
			return reply{}, p.expire(q)
		case <-ctx.Done():
			return reply{}, context.Cause(ctx)
		case <-p.over:
			if len(q.answer) == 0 {
				return reply{}, p.why
			}
		}
	}
}

// expire words a timeout, and gives up on the process unless it has been answering others meanwhile.
func (p *residentProcess) expire(q *question) error {
	p.mu.Lock()
	alive := q.overtaken
	p.mu.Unlock()
	if alive {
		return child.TimeoutError(q.timeout)
	}
	p.dismiss()
	return fmt.Errorf("%w (does it flush each answer?)", child.TimeoutError(q.timeout))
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
