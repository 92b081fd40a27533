package chain

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/process/child"
)

// resident asks a program that stays, and starts it whenever there is none:
// at the first request, and after it has died, stalled or been edited.
type resident struct {
	*Participant

	mu      sync.Mutex
	current *tenure
	alive   []*tenure
	retired bool // then each request has a process of its own
}

func (r *resident) ask(ctx context.Context, request Request) (reply, error) {
	t, err := r.enter()
	if err != nil {
		return reply{}, err
	}
	answer, err := r.askIn(ctx, t, request)
	if err == nil || ctx.Err() != nil || !t.brokeInCompany() {
		return answer, err
	}
	// The fault may lie with another call, which must not decide this one.
	r.mu.Lock()
	t, err = r.start()
	r.mu.Unlock()
	if err != nil {
		return reply{}, err
	}
	t.dismiss()
	return r.askIn(ctx, t, request)
}

func (r *resident) askIn(ctx context.Context, t *tenure, request Request) (reply, error) {
	defer t.leave()
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	id := rand.Text()[:12] // not a count, which a hook that is out of step could hit by accident
	answer, err := t.exchange(ctx, id, request.line(id))
	if _, stalled := errors.AsType[child.TimeoutError](err); stalled {
		t.dismiss()
		err = fmt.Errorf("%w (does it flush each answer?)", err)
	}
	return answer, err
}

func (r *resident) enter() (*tenure, error) {
	r.mu.Lock()
	t := r.current
	r.mu.Unlock()
	// Consent is to the files as they were at its start, so while they are the same they need no new digest.
	if t != nil && t.files.Holds() && r.site.Ask(t.consent) == nil && t.enter() {
		return t, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != t && r.current != nil && r.current.enter() {
		return r.current, nil // another request has just started one
	}
	r.dismiss()
	t, err := r.start()
	r.current = t
	if r.retired {
		r.dismiss()
	}
	return t, err
}

// start starts a process, with its caller entered. The caller holds r.mu.
func (r *resident) start() (*tenure, error) {
	files := stamp.Take(r.site.Named(r.program)...)
	command, err := r.site.Command(r.program)
	if err != nil {
		return nil, err
	}
	t, err := startTenure(command, r.site.Log.Named(r.name))
	if err != nil {
		return nil, err
	}
	t.files, t.consent = files, r.site.Question(r.program)
	r.alive = append(slices.DeleteFunc(r.alive, func(t *tenure) bool { return t.gone.Err() != nil }), t)
	return t, nil
}

func (r *resident) dismiss() {
	if r.current != nil {
		r.current.dismiss()
		r.current = nil
	}
}

// Retire ends a resident hook's process once the requests in it are answered,
// and waits for that. The participant can still be asked, by a call that began under it.
func (p *Participant) Retire() {
	if r, ok := p.asker.(*resident); ok {
		r.mu.Lock()
		r.retired = true
		r.dismiss()
		alive := slices.Clone(r.alive)
		r.mu.Unlock()
		for _, t := range alive {
			<-t.gone.Done()
		}
	}
}
