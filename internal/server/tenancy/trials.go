package tenancy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/tools/builtin"
	"github.com/basisd/basisd/tool"
)

const (
	trialsKept = 8 // for each workspace, and so the most at once
	trialText  = 64 << 10

	// The most at once. A trial outlives its request, so the limits on requests do not hold it.
	visitorTrials = 4
	tenantTrials  = 32
)

// Trial is a call that a person has started by hand. It goes on while they look at something else, such as its approval.
type Trial struct {
	ID, Tool, Input string
	Began           time.Time
	Approval        string       // the id of its question, once it has one
	Outcome         host.Outcome // empty until it ends
	Output          string       // as a person reads it

	tenant, visitor string
	cancel          context.CancelFunc
}

// trials are a workspace's latest, the oldest first. They are forgotten with it.
type trials struct {
	mu   sync.Mutex
	kept []*Trial
}

func (k *trials) list() (all []Trial) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, trial := range k.kept {
		all = append(all, *trial)
	}
	return all
}

func (k *trials) add(trial *Trial) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.kept) == trialsKept {
		i := slices.IndexFunc(k.kept, func(t *Trial) bool { return t.Outcome != "" })
		if i < 0 {
			return &Error{OverLimit, fmt.Sprintf("%d calls that were tried here are still going", trialsKept), "wait for one, or cancel it"}
		}
		k.kept = slices.Delete(k.kept, i, i+1)
	}
	k.kept = append(k.kept, trial)
	return nil
}

func (k *trials) change(fn func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	fn()
}

// addTrial adds a trial to a workspace's, if its visitor and its tenant have room.
func (s *Service) addTrial(to *trials, trial *Trial) error {
	s.trying.Lock()
	defer s.trying.Unlock()
	switch tenants, visitors := s.trialsBeside(trial); {
	case trial.visitor != "" && visitors >= visitorTrials:
		return &Error{OverLimit, fmt.Sprintf("you have your limit of %d tried calls going", visitorTrials), "wait for one, or cancel it"}
	case tenants >= tenantTrials:
		return &Error{OverLimit, fmt.Sprintf("the tenant has its limit of %d tried calls going", tenantTrials), "wait for one to end"}
	}
	return to.add(trial)
}

// trialsBeside counts those that are going for a trial's tenant, and for its visitor.
func (s *Service) trialsBeside(trial *Trial) (tenants, visitors int) {
	var all []Trial
	if s.Home != nil {
		all = s.Home.trials.list()
	}
	for _, o := range s.open.Values() {
		all = append(all, o.trials.list()...)
	}
	for _, other := range all {
		if other.Outcome == "" && other.tenant == trial.tenant {
			if tenants++; other.visitor == trial.visitor {
				visitors++
			}
		}
	}
	return tenants, visitors
}

// Try starts a call in a session or, for "", the Home. The [Toolbox] says how it ends.
func (t *Tenant) Try(ctx context.Context, session, name string, input json.RawMessage) error {
	done, err := t.service.node.Hold()
	if err != nil {
		return errDraining
	}
	life, cancel := context.WithCancel(t.service.life)
	trial := &Trial{ID: ident.New(), Tool: excerpt(name), Input: excerpt(string(input)), Began: time.Now(), cancel: cancel}
	trial.tenant, trial.visitor = t.ID, t.caller.visitor
	at, err := t.use(ctx, session)
	if err == nil {
		if err = t.service.addTrial(at.trials, trial); err != nil {
			at.release()
		}
	}
	if err != nil {
		cancel()
		done()
		return err
	}
	go func() {
		defer done()
		defer at.release()
		defer cancel()
		approver := func(ctx context.Context, a host.Approval) (bool, error) {
			at.trials.change(func() { trial.Approval = a.CallID })
			return at.asker.approver()(ctx, a)
		}
		result, err := at.Call(life, host.Request{Tool: name, Input: input, Agent: "console", Approver: approver})
		at.trials.change(func() {
			trial.Outcome, trial.Output = host.OutcomeOf(result, err), excerpt(outputOf(name, result, err))
		})
	}()
	return nil
}

// CancelTrial stops a trial, unless it has ended.
func (t *Tenant) CancelTrial(ctx context.Context, session, id string) error {
	at, err := t.use(ctx, session)
	if err != nil {
		return err
	}
	defer at.release()
	for _, trial := range at.trials.list() {
		if trial.ID == id {
			trial.cancel()
			return nil
		}
	}
	return notFound("call", id)
}

func outputOf(name string, result tool.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	text, _ := builtin.Readable(name, result.Text())
	return text
}

func excerpt(text string) string {
	if len(text) <= trialText {
		return strings.Clone(text) // it may be a small part of a large request
	}
	return fmt.Sprintf("%s\n… %d more bytes are not shown", strings.ToValidUTF8(text[:trialText], ""), len(text)-trialText)
}
