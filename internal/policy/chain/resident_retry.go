package chain

import (
	"context"
	"errors"

	"github.com/basisd/basisd/internal/process/child"
)

// maxStalls is how many retries in a row may time out before those behind them give up: the hook then hangs on everything.
const maxStalls = 2

// retryQueue has the requests that a broken process left unanswered. They take turns in one spare process,
// so that none can break it for another, and so that a burst of calls starts no burst of processes.
type retryQueue struct {
	last chan struct{} // closed when the latest to join is through; guarded by the resident's lock

	// These belong to the request whose turn it is.
	spare  *residentProcess
	stalls int
}

// retry asks again about a request that has failed with cause.
func (r *resident) retry(ctx context.Context, request Request, cause error) (reply, error) {
	q, through := &r.retries, make(chan struct{})
	r.mu.Lock()
	ahead := q.last
	q.last = through
	r.mu.Unlock()
	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
			go func() {
				<-ahead
				r.passTurn(through)
			}()
			return reply{}, context.Cause(ctx)
		}
	}
	defer r.passTurn(through)
	if q.stalls == maxStalls {
		return reply{}, cause
	}
	answer, err := r.askSpare(ctx, request)
	if timedOut(err) {
		q.stalls++
	} else {
		q.stalls = 0
	}
	return answer, err
}

func (r *resident) askSpare(ctx context.Context, request Request) (reply, error) {
	q := &r.retries
	if q.spare != nil && q.spare.enter() {
		// A process may end just after an answer, which is no fault of the next request.
		if answer, err := r.askIn(ctx, q.spare, request); err == nil || timedOut(err) || !q.spare.failedWhileShared() {
			return answer, err
		}
	}
	var err error
	r.mu.Lock()
	q.spare, err = r.start()
	r.mu.Unlock()
	if err != nil {
		return reply{}, err
	}
	return r.askIn(ctx, q.spare, request)
}

// passTurn lets the next request go. After the last one, the spare process ends.
func (r *resident) passTurn(through chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if q := &r.retries; q.last == through {
		if q.spare != nil {
			q.spare.dismiss()
		}
		*q = retryQueue{}
	}
	close(through)
}

func timedOut(err error) bool {
	_, ok := errors.AsType[child.TimeoutError](err)
	return ok
}
