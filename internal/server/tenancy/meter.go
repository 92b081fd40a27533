package tenancy

import (
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/store/database"
)

// meter is a provider as one tenant has it. Each request is checked and charged,
// so runs that go on at once share one budget, and pass it by at most a request each.
type meter struct {
	model.Provider
	service *Service
	tenant  string
}

func (t *Tenant) exhausted() bool { return t.TokenBudget > 0 && t.Spent >= t.TokenBudget }

func (m meter) Complete(ctx context.Context, r model.Request, onText func(string)) (model.Reply, error) {
	t, err := m.service.tenant(ctx, Operator, m.tenant)
	if err != nil {
		return model.Reply{}, retryable(err)
	}
	if t.exhausted() {
		return model.Reply{}, agent.TokenBudget
	}
	streamed := 0
	reply, err := m.Provider.Complete(ctx, r, func(text string) {
		streamed += len(text)
		onText(text)
	})
	// A provider reports usage last, and cancelling must not make a reply free.
	if reply.Usage.Total() == 0 && (streamed > 0 || ctx.Err() != nil) {
		reply.Usage = model.Guess(r, streamed)
	}
	if tokens := reply.Usage.Total(); tokens > 0 {
		m.service.metrics.tokens.Add(float64(tokens))
		if failure := m.service.records.Charge(context.WithoutCancel(ctx), m.tenant, tokens); failure != nil {
			err = errors.Join(err, retryable(fmt.Errorf("charging the tenant: %w", failure)))
		}
	}
	return reply, err
}

// retryable has a run wait out a database that is down, as it would a provider.
func retryable(err error) error {
	if database.IsDown(err) {
		return &model.Error{Kind: model.Transient, Message: ErrDown.Message}
	}
	return err
}
