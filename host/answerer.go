package host

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/basisd/basisd/internal/store/audit"
)

// StandingAnswer returns an Approver that asks nobody. The audit log puts its answers down to a flag, and any other's to a person.
func StandingAnswer(yes bool) Approver {
	if yes {
		return approveAll
	}
	return refuseAll
}

// AnsweredBy tells the audit log which person has answered. An Approver calls it with the context that it was given.
func AnsweredBy(ctx context.Context, user string) { attribute(ctx, audit.ByPerson, user) }

func approveAll(ctx context.Context, _ Approval) (bool, error) {
	attribute(ctx, audit.ByFlag, "")
	return true, nil
}

func refuseAll(ctx context.Context, _ Approval) (bool, error) {
	attribute(ctx, audit.ByFlag, "")
	return false, nil
}

func nobody(context.Context, Approval) (bool, error) { return false, ErrNobodyToAsk }

// mayWait is false for the approvers that are known to return at once.
func (a Approver) mayWait() bool {
	return !slices.ContainsFunc([]Approver{approveAll, refuseAll, nobody}, func(instant Approver) bool {
		return reflect.ValueOf(a).Pointer() == reflect.ValueOf(instant).Pointer()
	})
}

// answerer is who has answered one question. The context carries it, since an Approver returns only the answer.
type answerer = atomic.Pointer[audit.Approval]

type answererKey struct{}

func withAnswerer(ctx context.Context) (context.Context, *answerer) {
	who := new(answerer)
	who.Store(&audit.Approval{By: audit.ByPerson})
	return context.WithValue(ctx, answererKey{}, who), who
}

func attribute(ctx context.Context, by, user string) {
	if who, ok := ctx.Value(answererKey{}).(*answerer); ok {
		who.Store(&audit.Approval{By: by, User: user})
	}
}
