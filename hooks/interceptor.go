package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/launch"
)

// Interceptor is a participant in the host's own process. If Func returns an
// error, panics or outlasts the timeout, the call is denied.
type Interceptor struct {
	Name    string
	Event   Event         // PreToolUse, if empty
	Tools   []string      // names or globs; every tool, if nil
	Timeout time.Duration // five seconds, if zero
	Func    func(context.Context, Request) (Answer, error)
}

// CheckInterceptor makes a participant of an interceptor, and says what is wrong with it.
func CheckInterceptor(site launch.Site, i Interceptor) (*Participant, conf.Faults) {
	p, faults := newParticipant(i.Name, i.Event, i.Tools, i.Timeout)
	if i.Func == nil {
		faults.Add("", "an interceptor needs a Func")
	}
	p.site, p.digest, p.asker = site, launch.Digest(i.Name, i.Event, i.Tools), function{p, i.Func}
	return p, faults
}

// function asks Go code, on a goroutine of its own so that the timeout holds.
type function struct {
	*Participant
	fn func(context.Context, Request) (Answer, error)
}

func (f function) ask(ctx context.Context, r Request) (Answer, error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	// Copies, so that the only way to change a call is an answer that the others see.
	r.Input, r.Output, r.Action = bytes.Clone(r.Input), bytes.Clone(r.Output), r.Action.clone()

	var answer Answer
	done := make(chan error, 1)
	go func() {
		err := errors.New("ended its goroutine")
		defer func() {
			if v := recover(); v != nil {
				err = &failure{"panicked", fmt.Sprint(v)}
			}
			done <- err
		}()
		if answer, err = f.fn(ctx, r); err != nil {
			err = &failure{"returned an error", err.Error()}
		}
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return Answer{}, context.Cause(ctx)
	}
}
