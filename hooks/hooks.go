// Package hooks describes policy's say on every call. A chain of participants
// is asked before the call, to allow, deny or rewrite it, and after it, to
// judge what the caller may read. A participant that cannot answer denies.
//
// A repository lists its hooks in .basis/hooks.json. An embedder passes a [Hook] or an [Interceptor] to a builder.
//
// This package only describes hooks. Their workings are in internal/policy/chain.
package hooks

import (
	"context"
	"time"
)

// Hook declares a participant. It mirrors an entry of hooks.json, except that
// ${VAR} is expanded only in entries that come from a file.
type Hook struct {
	Name      string
	Event     Event         // PreToolUse, if empty
	Tools     []string      // names or globs; every tool, if nil
	Timeout   time.Duration // five seconds, if zero
	OnFailure Decision      // Deny, unless it is Allow
	Mode      string        // Monitor, to have its answer only recorded
	Instead   string        // a tool that its denial tells the caller to use

	// One of Command, URL, When, Pack and Redact says how it is asked.

	Command  []string // started for each request, unless Resident
	Resident bool     // started once, and asked line by line
	Format   string   // "claude" for a program written as a Claude Code hook
	Dir      string
	Env      map[string]string
	PassEnv  []string // names or globs of the host's variables to pass on

	URL     string // each request is posted there
	Headers map[string]string

	When     string   // a condition in CEL
	Decision Decision // when it holds: Deny, unless it is Ask or Grant
	Reason   string

	// What a rule remembers, of the calls that go ahead while it holds.
	Set, Clear []string // marks. With no Decision, such a rule decides nothing
	Limit      Limit    // it answers only once this is reached
	Scope      string   // whose marks and count: Session, unless it is Workspace

	Remember string // Session, to have a hook not ask again there after a person's yes

	Pack   string   // built-in rules, which need no Name. A Decision takes the place of theirs
	Except []string // those of them to leave out

	Redact   bool     // mask secrets in results, and in the log. It acts before and after a call, so it has no Event
	Patterns []string // regular expressions for more secrets
}

// Limit is a number of calls in a time.
type Limit struct {
	Calls int
	Per   time.Duration
}

// The values of a hook's Scope. A workspace's marks and counts are shared by all agents.
const (
	Session   = "session"
	Workspace = "workspace"
)

// Monitor is the Mode of a hook whose answer is recorded as a step, and changes nothing.
const Monitor = "monitor"

// Interceptor is a participant in the host's own process. If Func returns an
// error, panics or outlasts the timeout, the call is denied.
type Interceptor struct {
	Name    string
	Event   Event         // PreToolUse, if empty
	Tools   []string      // names or globs; every tool, if nil
	Timeout time.Duration // five seconds, if zero
	Func    func(context.Context, Request) (Answer, error)
}
