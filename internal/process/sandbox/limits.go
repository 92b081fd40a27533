package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
)

// Limits are what a box's programs may use. A zero is no limit.
type Limits struct {
	Memory    int64   // bytes for a session in a cgroup; otherwise for each process
	Processes int     // processes and threads of a session in a cgroup; otherwise of one program
	Programs  *Places // boxes share them

	Tenant, Session string // boxes with the same share a cgroup
}

// Places are for the programs that may be running to their end. Hooks have their own, so that long commands hold up no decision.
type Places struct{ commands, hooks chan struct{} }

// NewPlaces returns n of each kind.
func NewPlaces(n int) *Places { return &Places{make(chan struct{}, n), make(chan struct{}, n)} }

// WithLimits returns the box with limits on its programs.
func (b Box) WithLimits(l Limits) *Box {
	b.limits = l
	return &b
}

// Turn is part of [child.Sandbox].
func (b *Box) Turn(ctx context.Context, hook bool) (done func(), err error) {
	if b.limits.Programs == nil {
		return func() {}, nil
	}
	places := b.limits.Programs.commands
	if hook {
		places = b.limits.Programs.hooks
	}
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Describe says which limits hold in a kind of sandbox, for the user that we run as.
func (l Limits) Describe(kind string) string {
	if kind != Bubblewrap && kind != Landlock {
		return "no limit on memory or processes"
	}
	if t := taken.Load(); t != nil {
		amount := func(memory int64, processes int) string {
			return fmt.Sprintf("%d MiB and %d processes", memory>>20, processes)
		}
		memory, processes := tenantShare(t.memory, l.Memory), tenantShare(t.processes, l.Processes)
		return fmt.Sprintf("cgroups: %s for each session, %s for each tenant, and %s for all",
			amount(min(cmp.Or(l.Memory, memory), memory), min(cmp.Or(l.Processes, processes), processes)),
			amount(memory, processes), amount(t.memory, t.processes))
	}
	parts := []string{fmt.Sprintf("%d MiB for each process", l.Memory>>20), fmt.Sprintf("%d processes for each program", l.Processes)}
	if l.Memory == 0 {
		parts[0] = "no limit on memory"
	}
	switch {
	case l.Processes == 0:
		parts[1] = "no limit on processes"
	case kind == Landlock:
		parts[1] = "NO limit on processes, which needs bubblewrap or a cgroup"
	case os.Getuid() == 0:
		parts[1] = "NO limit on processes, since Linux exempts root"
	}
	return "rlimits: " + strings.Join(parts, ", and ")
}
