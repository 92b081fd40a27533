package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/policy/secret"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/recent"
	"github.com/basisd/basisd/internal/text/ident"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

func outputOf(result tool.Result) agents.Output {
	return agents.Output{Text: result.Text(), IsError: result.IsError}
}

func (c call) review(ctx context.Context, w *host.Workspace, request host.Request) agents.Ruling {
	request.Foreign.Replace = func(result tool.Result) error {
		if shortfall := c.Deliver(outputOf(result)).Shortfall; shortfall != "" {
			return errors.New(shortfall)
		}
		return nil
	}
	result, changed, err := w.Review(ctx, request, c.Result())
	switch {
	case err != nil:
		return c.fail(err)
	case !changed:
		return agents.Ruling{}
	}
	return c.replace(outputOf(result))
}

// held are the outputs of failed calls, which an agent lets us stop only once their batch has ended.
func (c call) held() recent.Store[agents.Output] {
	return recent.Store[agents.Output]{Dir: c.folder("held"), Life: 24 * time.Hour}
}

func heldKey(r *agents.Request, id string) []byte {
	return rawjson.Must([]string{r.Agent.Name, r.Session, id})
}

func (c call) replace(output agents.Output) agents.Ruling {
	ruling := agents.Ruling{Output: &output}
	if c.Deliver(output).Postponed {
		if err := c.held().Put(heldKey(c.Request, c.CallID), output); err != nil {
			ruling.Notice = fmt.Sprintf("the model will be sent an output of %s that is not meant for it: %v", c.Tool, err)
		}
	}
	return ruling
}

// Holds reports whether an output may be held for one of the calls of a batch that has ended.
func Holds(batch *agents.Request) bool {
	held := call{}.held()
	return slices.ContainsFunc(batch.Batch, func(r *agents.Request) bool {
		return held.Has(heldKey(r, r.CallID)) || held.Has(heldKey(r, ""))
	})
}

// endBatch stops the outputs that were held, as far as the agent can, and records what became of each.
func (c call) endBatch() (ruling agents.Ruling) {
	for _, r := range c.Batch {
		if r.Servers = c.Servers; r.Fate() != agents.Untold && !c.isOurs(r.Describe()) {
			c.report(r)
		}
		output, ok := c.held().Take(heldKey(r, r.CallID))
		if !ok && r == c.Batch[len(c.Batch)-1] {
			output, ok = c.held().Take(heldKey(r, "")) // of a request that broke off before its id
		}
		if !ok {
			continue
		}
		d := r.Deliver(output)
		if d.Sent {
			ruling.Notice = d.Shortfall
		} else {
			ruling.Output = &output
		}
		c.record(r, hooks.Allow, cmp.Or(d.Shortfall, "the model was sent the hook's answer in place of the output"), d)
	}
	return ruling
}

// Failure is the ruling on a request that basisd could not put to the hooks: the call is blocked, or its output hidden.
func Failure(why error) agents.Ruling {
	withheld := fmt.Sprintf("the tool ran, but its output is withheld because basisd failed: %v", why)
	return agents.Ruling{Failure: why.Error(), Output: &agents.Output{Text: withheld, IsError: true}}
}

// fail is Failure, recorded.
func (c call) fail(why error) agents.Ruling {
	ruling := Failure(why)
	if c.Event.Phase == agents.Before {
		c.record(c.Request, hooks.Deny, why.Error(), agents.Delivery{})
		return ruling
	}
	if c.Event.Name == "" {
		c.record(c.Request, hooks.Deny, why.Error()+"; it was refused, without knowing whether the call had run", agents.Delivery{})
		return ruling
	}
	d := c.Deliver(*ruling.Output)
	c.record(c.Request, hooks.Allow, fmt.Sprintf("%v; %s", why, cmp.Or(d.Shortfall, "the output was withheld")), d)
	ruling.Notice = c.replace(*ruling.Output).Notice
	return ruling
}

// record logs what happened outside a workspace's pipeline. If it cannot, the ruling stands all the same.
func (c call) record(r *agents.Request, decision hooks.Decision, reason string, d agents.Delivery) {
	dataDir, err := folders.Data()
	if err != nil || r.Tool == Probe {
		return
	}
	record := audit.Call{
		ID: ident.New(), Time: time.Now(), Workspace: c.place.Root, Session: r.Session, Agent: r.Agent.Name, Tool: r.Tool,
		Foreign: &audit.Foreign{Like: r.Describe().Like, Dir: r.Dir}, Input: r.Input, Decision: string(decision),
		Ending: audit.Ending{Reason: reason, Outcome: string(host.Denied), Steps: []audit.Step{}},
	}
	if len(record.Input) == 0 {
		record.Input = []byte("{}")
	}
	if decision == hooks.Allow {
		step := audit.Step{By: r.Agent.Name, Event: audit.Delivery, Decision: string(hooks.Deny), Reason: reason}
		if d.Sent || d.Postponed {
			step.Decision = string(hooks.Failed)
		}
		record.Outcome, record.Steps = string(host.Delegated), []audit.Step{step}
	}
	c.mask(r, &record)
	log := audit.NewWriter(audit.Dir(dataDir), 0)
	defer log.Close()
	_ = log.BeginIn(c.draft, audit.Entry{Call: record})
}

// mask takes the secrets out of a record. A policy that cannot be read may have asked for that, so it then takes out all that it knows.
func (c call) mask(r *agents.Request, record *audit.Call) {
	if c.place.Root != "" && !c.broken {
		if w, release, err := c.place.open(context.Background()); err == nil {
			defer release()
			request := hostRequest(r, r.Describe())
			record.Mask(func(text string) string {
				text, _ = w.Mask(request, text) // it fails only once closed
				return text
			})
			return
		}
	}
	record.Mask(new(secret.Source).Scanner(c.place.Root).MaskJSON)
}
