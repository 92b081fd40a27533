// Package hosttest opens a real workspace for a test, from a text archive.
package hosttest

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/hashicorp/go-hclog"
)

// Bed is a workspace with folders of its own. In its archive, ../config/ is the folder of global files.
type Bed struct {
	*host.Workspace
	Dir, Data string
	Runtime   host.RuntimeBuilder
	Builder   host.WorkspaceBuilder

	t      testing.TB
	logged lockedBuffer
}

// New writes the files, and leaves Builder to be changed before Open.
func New(t testing.TB, archive string) *Bed {
	t.Helper()
	b := &Bed{t: t, Dir: testkit.Dir(t, archive)}
	b.Data = filepath.Join(b.Dir, "..", "data")
	b.Runtime = host.NewRuntimeBuilder().
		WithConfigDir(filepath.Join(b.Dir, "..", "config")).
		WithDataDir(b.Data).
		WithLogger(hclog.New(&hclog.LoggerOptions{Output: &b.logged}))
	b.Builder = host.NewWorkspaceBuilder(b.Dir).WithRuntimeBuilder(b.Runtime)
	return b
}

// Open is New and then Bed.Open.
func Open(t testing.TB, archive string) *Bed {
	t.Helper()
	return New(t, archive).Open()
}

// Open opens the workspace until the test ends.
func (b *Bed) Open() *Bed {
	b.t.Helper()
	w, err := b.Builder.Open(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	b.Workspace = w
	b.t.Cleanup(func() { _ = w.Close() })
	return b
}

// Try makes a call, and returns its outcome and what the caller reads.
func (b *Bed) Try(name, input string) (host.Outcome, string) {
	result, err := b.Call(b.t.Context(), host.Request{Tool: name, Input: []byte(input), Agent: "test"})
	if err != nil {
		return host.OutcomeOf(result, err), err.Error()
	}
	return host.OutcomeOf(result, err), result.Text()
}

// Want makes a call that must end a certain way, with all the parts in its text, which it returns.
func (b *Bed) Want(outcome host.Outcome, name, input string, parts ...string) string {
	b.t.Helper()
	got, text := b.Try(name, input)
	if got != outcome {
		b.t.Fatalf("%s %.200s: outcome %s, want %s: %.2000s", name, input, got, outcome, text)
	}
	testkit.Contains(b.t, text, parts...)
	return text
}

// Names lists the tools on offer, but for the built-in ones.
func (b *Bed) Names() []string {
	var names []string
	for _, info := range b.Tools(b.t.Context()) {
		if info.Source != "builtin" {
			names = append(names, info.Name)
		}
	}
	return names
}

// File returns the text of a file in the workspace, or "".
func (b *Bed) File(name string) string { return testkit.Read(b.Dir, name) }

// Logged returns what the runtime's logger was given.
func (b *Bed) Logged() string {
	b.logged.mu.Lock()
	defer b.logged.mu.Unlock()
	return b.logged.text.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Audit returns the audit log.
func (b *Bed) Audit() []audit.Call {
	b.t.Helper()
	var calls []audit.Call
	r := audit.Reader{Dir: audit.Dir(b.Data), Emit: func(c audit.Call) error { calls = append(calls, c); return nil }}
	if err := r.ReadAll(); err != nil {
		b.t.Fatal(err)
	}
	return calls
}
