package audit

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Withheld reports a call that ran, and whose output a hook kept from the caller.
func (c Call) Withheld() bool {
	n := len(c.Steps)
	if n == 0 || c.Steps[n-1].Event != postEvent || c.Steps[n-1].By != c.DecidedBy {
		return false
	}
	return c.Steps[n-1].Decision == "deny" || c.Steps[n-1].Decision == "failed"
}

const (
	preEvent  = "pre_tool_use"
	postEvent = "post_tool_use"
)

// Facts is what a Summary needs of a call. Many calls have the same, so an index can count them.
type Facts struct {
	Agent    string    `json:"agent,omitempty"`
	Place    string    `json:"place,omitempty"` // its host and workspace
	Policy   string    `json:"policy,omitempty"`
	Review   bool      `json:"review,omitempty"` // it is the second record of a call, as of an agent's own or of a no to its code
	Denied   bool      `json:"denied,omitempty"`
	Fired    []Firing  `json:"fired,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
}

// Firing is a hook's answer other than a plain allow.
type Firing struct {
	Rule     string `json:"rule"`
	Decision string `json:"decision"`
	Monitor  bool   `json:"monitor,omitempty"`
}

// Facts returns the call's.
func (c Call) Facts() Facts {
	f := Facts{
		Agent: c.Agent, Place: c.Host + ":" + c.Workspace, Policy: c.PolicyDigest, Approval: c.Approval,
		Denied: c.Outcome == "denied" || c.Withheld(),
		Review: c.Foreign != nil && len(c.Steps) > 0 && (c.Steps[0].Event == postEvent || c.Steps[0].Event == Delivery),
	}
	seen := map[Firing]bool{}
	if len(c.Steps) == 1 && c.Steps[0].Event == Refusal { // the call was counted when it was denied with the code
		f.Review, f.Denied = true, false
	}
	for _, s := range c.Steps {
		firing := Firing{s.By, s.Decision, s.Monitor}
		if s.Changed {
			firing.Decision = "mark"
		}
		if (s.Event == preEvent || s.Event == postEvent) && firing.Decision != "allow" && !seen[firing] {
			f.Fired, seen[firing] = append(f.Fired, firing), true
		}
	}
	return f
}

// Tally counts calls. The zero value is ready to use.
type Tally struct {
	agents    map[string]AgentCount
	fired     map[Firing]int
	approvals map[Approval]int
	policies  map[string]policyUse // the latest, by place
}

type policyUse struct {
	digest string
	at     time.Time
}

// Add counts n calls, of which the last began at the time given.
func (t *Tally) Add(f Facts, n int, last time.Time) {
	if t.agents == nil {
		*t = Tally{map[string]AgentCount{}, map[Firing]int{}, map[Approval]int{}, map[string]policyUse{}}
	}
	a := t.agents[f.Agent]
	if a.Agent = f.Agent; !f.Review {
		a.Calls += n
	}
	if f.Denied {
		a.Denied += n
	}
	t.agents[f.Agent] = a
	for _, firing := range f.Fired {
		t.fired[firing] += n
	}
	if f.Approval != nil {
		t.approvals[*f.Approval] += n
	}
	if f.Policy != "" && last.After(t.policies[f.Place].at) {
		t.policies[f.Place] = policyUse{f.Policy, last}
	}
}

// Summary is what a log says about its agents and its policy. Each list has the largest count first.
type Summary struct {
	Calls      int             `json:"calls"`
	Denied     int             `json:"denied"` // or withheld
	Agents     []AgentCount    `json:"agents"`
	Rules      []RuleCount     `json:"rules"`
	Monitored  []RuleCount     `json:"monitored"` // what would have happened
	Approvals  []ApprovalCount `json:"approvals"`
	NeverFired []string        `json:"never_fired"` // of the rules of each workspace's latest policy
}

// The rows of a Summary.
type (
	// AgentCount is one agent's calls.
	AgentCount struct {
		Agent  string `json:"agent"`
		Calls  int    `json:"calls"`
		Denied int    `json:"denied"`
	}
	// RuleCount is how often a rule gave one answer.
	RuleCount struct {
		Rule     string `json:"rule"`
		Decision string `json:"decision"`
		Calls    int    `json:"calls"`
	}
	// ApprovalCount is how often someone gave one answer.
	ApprovalCount struct {
		Approval
		Calls int `json:"calls"`
	}
)

// Summary sums up. It is given the names of each policy's rules, by its digest.
func (t *Tally) Summary(rules map[string][]string) Summary {
	s := Summary{Agents: []AgentCount{}, Rules: []RuleCount{}, Monitored: []RuleCount{}, Approvals: []ApprovalCount{}}
	for _, a := range t.agents {
		s.Calls, s.Denied, s.Agents = s.Calls+a.Calls, s.Denied+a.Denied, append(s.Agents, a)
	}
	for a, n := range t.approvals {
		s.Approvals = append(s.Approvals, ApprovalCount{a, n})
	}
	silent := map[string]bool{}
	for _, use := range t.policies {
		for _, name := range rules[use.digest] {
			silent[name] = true
		}
	}
	for f, n := range t.fired {
		if delete(silent, f.Rule); f.Monitor {
			s.Monitored = append(s.Monitored, RuleCount{f.Rule, f.Decision, n})
		} else {
			s.Rules = append(s.Rules, RuleCount{f.Rule, f.Decision, n})
		}
	}
	s.NeverFired = append([]string{}, slices.Sorted(maps.Keys(silent))...)
	s.sort()
	return s
}

func (s Summary) sort() {
	slices.SortFunc(s.Agents, func(a, b AgentCount) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Agent, b.Agent)) })
	slices.SortFunc(s.Approvals, func(a, b ApprovalCount) int {
		return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.User, b.User), cmp.Compare(a.By, b.By), cmp.Compare(a.Answer, b.Answer))
	})
	for _, rules := range [][]RuleCount{s.Rules, s.Monitored} {
		slices.SortFunc(rules, func(a, b RuleCount) int {
			return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Decision, b.Decision))
		})
	}
}
