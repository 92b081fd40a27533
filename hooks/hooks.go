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

	// One of Command, URL and When says how it is asked.

	Command  []string // started for each request, unless Resident
	Resident bool     // started once, and asked line by line
	Format   string   // "claude" for a program written as a Claude Code hook
	Dir      string
	Env      map[string]string
	PassEnv  []string // names or globs of the host's variables to pass on

	URL     string // each request is posted there
	Headers map[string]string

	When     string   // a condition in CEL
	Decision Decision // when it holds: Deny, unless it is Ask
	Reason   string
}

// Interceptor is a participant in the host's own process. If Func returns an
// error, panics or outlasts the timeout, the call is denied.
type Interceptor struct {
	Name    string
	Event   Event         // PreToolUse, if empty
	Tools   []string      // names or globs; every tool, if nil
	Timeout time.Duration // five seconds, if zero
	Func    func(context.Context, Request) (Answer, error)
}
