package chain

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/basisd/basisd/internal/config/stamp"
)

// resident asks a program that stays, and starts it whenever there is none:
// at the first request, and after it has died, stalled or been edited.
type resident struct {
	*Participant

	mu      sync.Mutex
	current *residentProcess
	alive   []*residentProcess
	retired bool // then each request has a process of its own

	retries retryQueue
}

func (r *resident) ask(ctx context.Context, request Request) (reply, error) {
	p, err := r.enter()
	if err != nil {
		return reply{}, err
	}
	answer, err := r.askIn(ctx, p, request)
	if err == nil || ctx.Err() != nil || !p.failedWhileShared() {
		return answer, err
	}
	return r.retry(ctx, request, err) // the fault may lie with another call, which must not decide this one
}

func (r *resident) askIn(ctx context.Context, p *residentProcess, request Request) (reply, error) {
	defer p.leave()
	id := rand.Text()[:12] // not a count, which a hook that is out of step could hit by accident
	return p.exchange(ctx, id, request.line(id), r.timeout)
}

func (r *resident) enter() (*residentProcess, error) {
	r.mu.Lock()
	p := r.current
	r.mu.Unlock()
	// Consent is to the files as they were at its start, so while they are the same they need no new digest.
	if p != nil && p.files.Holds() && r.site.Ask(p.consent) == nil && p.enter() {
		return p, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != p && r.current != nil && r.current.enter() {
		return r.current, nil // another request has just started one
	}
	r.dismiss()
	p, err := r.start()
	r.current = p
	if r.retired {
		r.dismiss()
	}
	return p, err
}

// start starts a process, with its caller entered. The caller holds r.mu.
func (r *resident) start() (*residentProcess, error) {
	files := stamp.Take(r.site.Named(r.program)...)
	command, err := r.site.Command(r.program)
	if err != nil {
		return nil, err
	}
	p, err := startResidentProcess(command, r.site.Log.Named(r.name))
	if err != nil {
		return nil, err
	}
	p.files, p.consent = files, r.site.Question(r.program)
	r.alive = append(slices.DeleteFunc(r.alive, func(p *residentProcess) bool { return p.gone.Err() != nil }), p)
	return p, nil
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
		for _, p := range alive {
			<-p.gone.Done()
		}
	}
}
