package agent

import "time"

// Budget bounds a run, together with its subagents. A zero field sets no bound.
type Budget struct {
	Time      time.Duration
	ToolCalls int
	Tokens    int // of every kind; checked between requests, so the last one can go over
	Steps     int // replies from the model, for each agent
}

// Bound is a limit that can end a run. As an error, from a provider too, it stops a run without failing it.
type Bound string

func (b Bound) Error() string { return string(b) }

// The bounds.
const (
	Deadline    Bound = "deadline"
	ToolBudget  Bound = "tool_budget"
	TokenBudget Bound = "token_budget"
	MaxSteps    Bound = "max_steps"
	OutputLimit Bound = "output_limit" // the model's own, on one reply
)

// Compaction says how much of a conversation reaches the model. What is stored is never cut.
// The zero value keeps every result in sight until the context has to be summarised.
type Compaction struct {
	// KeepResults, if set, is how many of the latest tool results the model is sent. Older ones become a
	// short notice, which changes the prompt's prefix each round and so defeats a provider's cache.
	KeepResults int

	// Threshold is the size, in tokens, at which older messages are summarised.
	// If zero, it is 75% of the model's window, or 50,000 if that is not known.
	Threshold int

	// Off never summarises, even when the context has overflowed.
	Off bool
}
