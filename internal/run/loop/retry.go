package loop

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/tracing"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond
	longestWait = 2 * time.Minute // a provider that asks for more is not waited for
)

var errEmpty = errors.New("the model's reply was empty")

// ask is the only layer of retries. Nothing of a failed attempt enters the history, so no call can run twice.
func (w *worker) ask(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	for attempt := 1; ; attempt++ {
		reply, err := w.attempt(ctx, r, onText)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		wait, err := backoff(err, attempt)
		if wait == 0 {
			return reply, err
		}
		if err := w.record(agent.Event{Type: agent.Retry, Attempt: attempt, WaitMS: wait.Milliseconds(), Error: err.Error()}); err != nil {
			return reply, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
}

// attempt turns a reply with nothing in it into an error, since no provider takes one back as history.
func (w *worker) attempt(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	if bound := w.account.exhausted(); bound != "" {
		return model.Reply{}, bound
	}
	ctx, span := w.startSpan(ctx, tracing.Chat, r.Model.ID)
	reply, err := w.Provider.Complete(ctx, r, onText)
	endChat(ctx, span, reply, err)
	switch empty := strings.TrimSpace(reply.Text) == ""; {
	case err != nil:
	case empty && reply.Stop == model.Refused:
		err = refusal(reply)
	case empty && len(reply.Calls) == 0 && reply.Stop == model.Length:
		err = agent.OutputLimit
	case empty && len(reply.Calls) == 0:
		err = errEmpty
	}
	if err != nil && reply.Usage.Total() > 0 {
		_ = w.record(w.charge(reply.Usage)) // a failure here aborts the run
	}
	return reply, err
}

// backoff says how long to wait before trying again. With zero, the error is final.
func backoff(err error, attempt int) (time.Duration, error) {
	backoff := firstWait << (attempt - 1)
	backoff += rand.N(backoff / 4)
	failed, _ := errors.AsType[*model.Error](err)
	switch {
	case errors.Is(err, errEmpty) && attempt == 1:
		return backoff, err
	case failed == nil || failed.Kind != model.Transient:
		return 0, err
	case attempt == maxAttempts:
		return 0, fmt.Errorf("%w (tried %d times)", err, attempt)
	case failed.RetryAfter > longestWait:
		return 0, fmt.Errorf("%w (it asks for a wait of %s)", err, failed.RetryAfter.Round(time.Second))
	case failed.RetryAfter > 0:
		return failed.RetryAfter, err
	}
	return backoff, err
}
