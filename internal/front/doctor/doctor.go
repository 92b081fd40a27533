// Package doctor finds out whether a folder is really guarded, and how to mend it if it is not.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/guard"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// Report is the state of one workspace, and of each agent that could work there.
type Report struct {
	Root    string  `json:"workspace"`
	Guarded bool    `json:"guarded"` // no check found a problem
	Policy  []Check `json:"policy"`
	Agents  []Agent `json:"agents"`
}

// Agent is the state of one agent.
type Agent struct {
	Name   string  `json:"name"`
	Title  string  `json:"title"`
	Checks []Check `json:"checks"`
}

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"` // the command to run, or else the step to take
}

// Status is how a check came out.
type Status string

// Only a problem means that a call can get past the policy, or that the policy cannot work.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Problem Status = "problem"
)

// Workspace is what is to be examined.
type Workspace struct {
	guard.Place
	DataDir string
	Gate    host.Gate // nil if everything may run
}

// Examine checks the policy, and then each agent.
func Examine(ctx context.Context, w Workspace) (Report, error) {
	found, err := Find(w.Root)
	if err != nil {
		return Report{}, err
	}
	r := Report{Root: w.Root, Agents: make([]Agent, len(found))}
	if r.Policy, err = w.checkPolicy(); err != nil {
		return r, err
	}
	if len(found) == 0 {
		r.Policy = append(r.Policy, Check{"agents", Problem, "no agent is installed or connected", "basisd connect AGENT"})
	}
	histories, err := w.histories(ctx)
	if err != nil {
		r.Policy = append(r.Policy, Check{"log", Warning, "the audit log cannot be read: " + err.Error(), "basisd log"})
	}
	var examining sync.WaitGroup // some agents take seconds to say their version
	for i, f := range found {
		examining.Go(func() { r.Agents[i] = Agent{f.Name, f.Title, w.checkAgent(ctx, f, histories[f.Name])} })
	}
	examining.Wait()

	all := slices.Clone(r.Policy)
	for _, a := range r.Agents {
		all = append(all, a.Checks...)
	}
	r.Guarded = !slices.ContainsFunc(all, func(c Check) bool { return c.Status == Problem })
	return r, context.Cause(ctx)
}

func (w Workspace) checkPolicy() (checks []Check, _ error) {
	report, err := w.Builder.Inspect()
	if err != nil {
		return nil, err
	}
	switch {
	case len(report.Errors) > 0:
		return []Check{{"files", Problem, report.Errors[0].String(), "basisd check"}}, nil
	case report.Hooks == 0:
		const detail = "no hook applies here, so every call is allowed"
		checks = append(checks, Check{"hooks", Problem, detail, "basisd init, or add one to .basis/hooks.yaml"})
	case w.Hooks.Notice() != "":
		checks = append(checks, Check{"hooks", Warning, w.Hooks.Notice(), "put the file back"})
	default:
		checks = append(checks, Check{"hooks", OK, plural.Count(report.Hooks, "hook") + " in force", ""})
	}
	if len(report.Warnings) > 0 {
		checks = append(checks, Check{"files", Warning, report.Warnings[0].String(), "basisd check"})
	}
	trust := Check{"trust", OK, "nothing is waiting for your consent", ""}
	var waiting []string
	for _, e := range report.Entries {
		if w.Gate != nil && w.Gate(e) != nil {
			waiting = append(waiting, fmt.Sprintf("%s %q", e.Kind, e.Name))
			if trust.Status != Problem && e.Kind != launch.Hook && e.Kind != launch.Package { // an untrusted hook denies every call
				trust.Status = Warning
			} else {
				trust.Status = Problem
			}
			trust.Detail, trust.Mend = "not trusted: "+strings.Join(waiting, ", "), "basisd trust"
		}
	}
	return append(checks, trust), nil
}

func (w Workspace) checkAgent(ctx context.Context, f Found, h history) (checks []Check) {
	if len(f.Status.Problems) == 0 {
		checks = append(checks, Check{"connection", OK, "connected in " + f.Status.Hooks[0].File, ""})
	}
	for _, p := range f.Status.Problems {
		checks = append(checks, Check{"connection", Problem, p.What, p.Mend})
	}
	if len(f.Status.Hooks) == 0 {
		return checks
	}
	if step := f.Distrusts(f.Status.Hooks); step != "" && f.Path != "" {
		checks = append(checks, Check{"trust", Problem, "it skips the hook until you have trusted that", step})
	}
	checks = append(checks, w.prove(ctx, f), checkVersion(ctx, f))
	return slices.Concat(checks, w.checkProtection(ctx, f), w.checkServers(f), h.checks(f.Agent))
}

// checkProtection warns of a policy that would let an agent take its own hook away, as one written for other agents does.
func (w Workspace) checkProtection(ctx context.Context, f Found) []Check {
	opened, err := w.Builder.WithHooksOnly().Open(ctx)
	if err != nil {
		return nil // which has been reported
	}
	defer opened.Close()
	file := f.Status.Hooks[0].File
	writes := &host.Foreign{Like: "write_file", Plan: func(tool.Input) (tool.Plan, error) { return tool.Plan{Writes: []string{file}}, nil }}
	request := host.Request{Agent: f.Name, Tool: "write_file", Input: rawjson.Must(map[string]string{"path": file}), Foreign: writes}
	if verdict, err := opened.Decide(ctx, request); err != nil || verdict.Decision != hooks.Allow {
		return nil
	}
	const mend = "add {pack: policy} to the hooks, or a rule against writing it"
	return []Check{{"protection", Warning, "the policy lets an agent change " + file, mend}}
}
