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
	err = m.conceal(ctx, err)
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

// conceal moves what a provider said, which may name its address and the operator's account, from the run to the log.
// It keeps what the run needs to decide whether to try again.
func (m meter) conceal(ctx context.Context, err error) error {
	failed, known := errors.AsType[*model.Error](err)
	switch {
	case err == nil, m.tenant == DevTenant: // whose user is the operator
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, agent.ErrRefused):
		return agent.ErrRefused
	case !known:
		failed = &model.Error{}
	}
	m.service.Log.Error("the model failed", "tenant", m.tenant, "error", err)
	told := *failed
	told.Message = "the request to the server's model failed; the server's log says why"
	if told.Kind == model.Overflow {
		told.Message = "the conversation is too long for the server's model"
	}
	return &told
}

// OutOfTokens returns the refusal that any message would get for want of tokens, or nil.
func (n *Session) OutOfTokens(ctx context.Context) (*Error, error) {
	t, err := n.service.tenant(ctx, n.caller, n.Tenant)
	if err != nil {
		return nil, err
	}
	return t.outOfTokens(n), nil
}

func (t *Tenant) outOfTokens(n *Session) *Error {
	switch {
	case t.exhausted(): // first, since another session would not help
		return t.errExhausted()
	case n.Visitor != "" && n.Usage.Total() >= visitorTokens:
		return &Error{OverLimit, fmt.Sprintf("the session has used its %d tokens", visitorTokens), "start another session"}
	}
	return nil
}

func (t *Tenant) errExhausted() *Error {
	if t.caller.IsVisitor() {
		const hint = "you can still call a session's tools yourself, or connect an agent of your own"
		return &Error{OverLimit, "the playground has spent its budget of tokens", hint}
	}
	return &Error{OverLimit, fmt.Sprintf("the tenant has spent its budget of %d tokens", t.TokenBudget), "ask the operator to raise it"}
}

// retryable has a run wait out a database that is down, as it would a provider.
func retryable(err error) error {
	if database.IsDown(err) {
		return &model.Error{Kind: model.Transient, Message: ErrDown.Message}
	}
	return err
}
