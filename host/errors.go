package host

import (
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/config/conf"
)

var (
	// ErrClosed is returned by a workspace or runtime that has been closed.
	ErrClosed = errors.New("the workspace is closed")

	// ErrSharedRuntime refuses WithoutDiscovery and FreshOnly on a runtime that others can add to.
	ErrSharedRuntime = errors.New("WithoutDiscovery and FreshOnly need a runtime of their own: use WithRuntimeBuilder")

	// ErrNoProvider is a Prepare or Resume in a workspace that only hosts tools.
	ErrNoProvider = errors.New("a run needs a model: give the runtime a provider")

	// ErrSpent is a second Prepare or Resume under FreshOnly.
	ErrSpent = errors.New("the workspace was opened for one conversation, and has had it: open another")

	// ErrNobodyToAsk is what an Approver returns when it has no way to reach a person.
	ErrNobodyToAsk = errors.New("there is nobody to ask")

	// ErrDenied matches both a [*DeniedError] and a [*GuardError], under errors.Is.
	ErrDenied = errors.New("denied")

	errNoRuntime = errors.New("WithRuntime was given no runtime: pass one that RuntimeBuilder.Build has returned")
)

// DeniedError is a call that a guard refused. It did not run.
type DeniedError struct {
	By     string // the hook that refused, or whose question got no yes; empty if only [RunOptions.Confirm] asked
	Reason string
}

func (e *DeniedError) Error() string {
	if e.By == "" {
		return "denied: " + e.Reason
	}
	return fmt.Sprintf("denied by hook %q: %s", e.By, e.Reason)
}

// Is matches ErrDenied.
func (e *DeniedError) Is(target error) bool { return target == ErrDenied }

// GuardError is a call that did not run because a guard could not answer.
type GuardError struct {
	By     string // the hook that broke, or whose question the approver broke on; empty for the audit log, or a confirmation
	Reason string

	approver bool
}

func (e *GuardError) Error() string {
	if e.By == "" && e.approver {
		return "not run, because asking failed: " + e.Reason
	}
	if e.By == "" {
		return "not run, because the audit log cannot be written: " + e.Reason
	}
	if e.approver {
		return fmt.Sprintf("not run, because asking for hook %q failed: %s", e.By, e.Reason)
	}
	return fmt.Sprintf("not run, because hook %q failed: %s", e.By, e.Reason)
}

// Is matches ErrDenied.
func (e *GuardError) Is(target error) bool { return target == ErrDenied }

// UnknownToolError is a name that the workspace does not offer.
type UnknownToolError struct {
	Name string

	// Hidden means that the tool exists, off the roster or for another
	// audience. The message is the same either way, and callers should be told no more.
	Hidden bool

	hint string
}

func (e *UnknownToolError) Error() string { return fmt.Sprintf("unknown tool %.80q%s", e.Name, e.hint) }

// ProviderMismatchError is a resolved model that the runtime's provider does not serve.
type ProviderMismatchError struct {
	Model    model.Info
	Provider string // the runtime's
}

func (e *ProviderMismatchError) Error() string {
	return fmt.Sprintf("the model %q is from the provider %q, and the runtime's is %q", e.Model.ID, e.Model.Provider, e.Provider)
}

// StartError is a plugin or an MCP server that did not start, under [WorkspaceBuilder.WithStrictStart].
type StartError struct {
	Kind   string // "plugin" or "server"
	Name   string
	Reason string
}

func (e *StartError) Error() string {
	return fmt.Sprintf("%s %q did not start: %s", e.Kind, e.Name, e.Reason)
}

// ConfigError is everything that is wrong with a workspace's files and supplied entries.
type ConfigError struct {
	Problems []Problem
}

func (e *ConfigError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Problem is one fault in a file or a supplied entry.
type Problem struct {
	File    string // empty for a supplied entry
	Line    int    // zero for a whole file
	Message string
}

// String renders the problem as "file:line: message".
func (p Problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return conf.Origin{File: p.File, Line: p.Line}.String() + ": " + p.Message
}

func configError(problems []conf.Problem) *ConfigError {
	e := &ConfigError{}
	for _, p := range problems {
		e.Problems = append(e.Problems, Problem{p.File, p.Line, p.Message})
	}
	return e
}
