package hooks

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/basisd/basisd/internal/child"
	"github.com/basisd/basisd/internal/stamp"
)

// resident asks a program that stays, and starts it whenever there is none:
// at the first request, and after it has died, stalled or been edited.
type resident struct {
	*Participant

	mu      sync.Mutex
	current *tenure
	retired bool // then each request has a process of its own, which ends with it
	tenures sync.WaitGroup
}

func (r *resident) ask(ctx context.Context, request Request) (Answer, error) {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	t, err := r.enter()
	if err != nil {
		return Answer{}, err
	}
	defer t.leave()
	id := rand.Text()[:12] // not a count, which a hook that is out of step could hit by accident
	answer, err := t.exchange(ctx, id, request.line(id))
	if _, stalled := errors.AsType[child.TimeoutError](err); stalled {
		t.dismiss()
	}
	return answer, err
}

func (r *resident) enter() (*tenure, error) {
	r.mu.Lock()
	t := r.current
	r.mu.Unlock()
	// Consent is to the files as they were at its start, so while they are the same they need no new digest.
	if t != nil && t.files.Again().Equal(t.files) && r.site.Ask(t.consent) == nil && t.enter() {
		return t, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != t && r.current != nil && r.current.enter() {
		return r.current, nil // another request has just started one
	}
	r.dismiss()
	files := stamp.Take(r.site.Named(r.program)...)
	command, err := r.site.Command(r.program)
	if err != nil {
		return nil, err
	}
	if t, err = startTenure(command, r.site.Log.Named(r.name), &r.tenures); err != nil {
		return nil, err
	}
	t.files, t.consent, r.current = files, r.site.Question(r.program), t
	if r.retired {
		r.dismiss()
	}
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
		r.mu.Unlock()
		r.tenures.Wait()
	}
}
