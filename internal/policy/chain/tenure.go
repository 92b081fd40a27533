package chain

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/tool"
	"github.com/hashicorp/go-hclog"
)

// tenure is one life of a resident hook.
type tenure struct {
	process *child.Process
	secrets child.Secrets
	files   stamp.Set
	consent *launch.Consent
	stderr  child.Tail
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

// startTenure starts the hook, with its caller entered.
func startTenure(command child.Command, log hclog.Logger) (*tenure, error) {
	process, err := child.Start(command)
	if err != nil {
		return nil, err
	}
	t := &tenure{
		process: process, secrets: command.Secrets, users: 1,
		writing: make(chan struct{}, 1), over: make(chan struct{}), waiting: map[string]chan []byte{},
	}
	var end func()
	t.gone, end = context.WithCancel(context.Background())
	go func() {
		defer end()
		var copying sync.WaitGroup
		debug := log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
		copying.Go(func() { t.secrets.Copy(io.MultiWriter(&t.stderr, debug), child.Drain(process.Stderr)) })
		t.why = t.listen()
		t.dismiss()
		if t.why == nil {
			process.ExitsSoon()
			process.Stop()
			copying.Wait()
			t.why = &failure{process.Ending(), t.secrets.Quote(t.stderr.Bytes())}
		}
		close(t.over)
		process.Close()
	}()
	return t, nil
}

// listen hands each answer to its request, until the output ends or stops making sense.
// After a line that answers nothing, no later line can be believed.
func (t *tenure) listen() error {
	lines := bufio.NewScanner(child.Drain(t.process.Stdout))
	lines.Buffer(nil, tool.MaxOutput)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		var answer struct{ ID string }
		_ = json.Unmarshal(line, &answer)
		t.mu.Lock()
		asker := t.waiting[answer.ID]
		delete(t.waiting, answer.ID)
		t.mu.Unlock()
		if asker == nil {
			return &failure{`printed a line that is not one JSON object with the "id" of a request`, t.secrets.Quote(line)}
		}
		asker <- line
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return nil
}

func (t *tenure) exchange(ctx context.Context, id string, request []byte) (reply, error) {
	answer := make(chan []byte, 1)
	t.mu.Lock()
	t.waiting[id] = answer // it stays if we give up, so that a late answer is still a known one
	t.mu.Unlock()
	if err := t.send(ctx, request); err != nil {
		t.mu.Lock()
		delete(t.waiting, id) // it was never sent
		t.mu.Unlock()
		return reply{}, err
	}
	select {
	case line := <-answer:
		return readAnswer(line, t.secrets)
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	case <-t.over:
	}
	if len(answer) > 0 {
		return readAnswer(<-answer, t.secrets)
	}
	return reply{}, t.why
}

func (t *tenure) send(ctx context.Context, line []byte) error {
	select {
	case t.writing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-t.writing }()
	deadline, _ := ctx.Deadline()
	_ = t.process.Stdin.SetWriteDeadline(deadline)
	if _, err := t.process.Stdin.Write(line); err != nil {
		t.dismiss() // half a line may be in the pipe; the wait for an answer says what became of it
	}
	return nil
}

func (t *tenure) enter() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.dismissed {
		t.users++
		t.shared = true
	}
	return !t.dismissed
}

// brokeInCompany reports whether the process is out of service, having had other requests than the caller's.
func (t *tenure) brokeInCompany() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dismissed && t.shared
}

func (t *tenure) leave()   { t.settle(-1, false) }
func (t *tenure) dismiss() { t.settle(0, true) }

func (t *tenure) settle(users int, dismiss bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wasDone := t.dismissed && t.users == 0
	t.users, t.dismissed = t.users+users, t.dismissed || dismiss
	if t.dismissed && t.users == 0 && !wasDone {
		go func() {
			_ = t.process.Stdin.Close()
			t.process.ExitsSoon()
			t.process.Stop()
		}()
	}
}
