package chain

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
)

// CheckInterceptor makes a participant of an interceptor, and says what is wrong with it.
func CheckInterceptor(site launch.Site, i hooks.Interceptor) (*Participant, conf.Faults) {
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
	fn func(context.Context, hooks.Request) (hooks.Answer, error)
}

func (f function) ask(ctx context.Context, r Request) (reply, error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	// Copies, so that the only way to change a call is an answer that the others see.
	r.Input, r.Output, r.Action = bytes.Clone(r.Input), bytes.Clone(r.Output), clone(r.Action)

	var a reply
	done := make(chan error, 1)
	go func() {
		err := errors.New("ended its goroutine")
		defer func() {
			if v := recover(); v != nil {
				err = &failure{"panicked", fmt.Sprint(v)}
			}
			done <- err
		}()
		if a.Answer, err = f.fn(ctx, r.Request); err != nil {
			err = &failure{"returned an error", err.Error()}
		}
	}()
	select {
	case err := <-done:
		return a, err
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
}
