package loop

import (
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
)

// tally is what an agent has spent.
type tally struct {
	began time.Time
	usage model.Usage
	calls int
	steps int // its own alone
}

// account holds a tally to a budget. Whatever it spends, its parent's account has spent too.
type account struct {
	agent.Budget
	parent *account

	mu *sync.Mutex // one for the whole run
	tally
}

func newAccount(b agent.Budget, parent *account) *account {
	b.Steps = tighter(b.Steps, parent.Steps)
	return &account{Budget: b, parent: parent, mu: parent.mu, tally: tally{began: time.Now()}}
}

func reached(spent, limit int) bool { return limit > 0 && spent >= limit }

// lineage yields the account and those above it, under their lock.
func (a *account) lineage(yield func(*account) bool) {
	mu := a.mu
	mu.Lock()
	defer mu.Unlock()
	for ; a != nil && yield(a); a = a.parent {
	}
}

func (a *account) spend(u model.Usage) {
	for holder := range a.lineage {
		holder.usage = holder.usage.Plus(u)
	}
}

func (a *account) spent() model.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.usage
}

// takeCall asks for one more call. A refused one counts too, which is how exhausted knows of it.
func (a *account) takeCall() (granted bool) {
	granted = true
	for holder := range a.lineage {
		granted = granted && !reached(holder.calls, holder.ToolCalls)
		holder.calls++
		if !granted {
			break
		}
	}
	return granted
}

// exhausted returns the bound that forbids another request, or "". A model that has made its last call may still answer.
func (a *account) exhausted() agent.Bound {
	for holder := range a.lineage {
		switch {
		case reached(holder.usage.Total(), holder.Tokens):
			return agent.TokenBudget
		case reached(holder.calls-1, holder.ToolCalls):
			return agent.ToolBudget
		}
	}
	return ""
}
