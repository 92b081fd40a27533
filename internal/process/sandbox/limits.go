package sandbox

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// Limits are what a box's programs may use. A zero is no limit.
type Limits struct {
	Memory    int64         // bytes that each process may allocate
	Processes int           // processes and threads of one program
	Programs  chan struct{} // has a place for each program that may be running to its end; boxes share it
}

// WithLimits returns the box with limits on its programs.
func (b Box) WithLimits(l Limits) *Box {
	b.limits = l
	return &b
}

// Turn is part of [child.Sandbox].
func (b *Box) Turn(ctx context.Context) (done func(), err error) {
	if b.limits.Programs == nil {
		return func() {}, nil
	}
	select {
	case b.limits.Programs <- struct{}{}:
		return func() { <-b.limits.Programs }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Describe says which limits hold in a kind of sandbox, for the user that we run as.
func (l Limits) Describe(kind string) string {
	if kind != Bubblewrap && kind != Landlock {
		return "no limit on memory or processes"
	}
	parts := []string{fmt.Sprintf("%d MiB for each process", l.Memory>>20), fmt.Sprintf("%d processes for each program", l.Processes)}
	if l.Memory == 0 {
		parts[0] = "no limit on memory"
	}
	switch {
	case l.Processes == 0:
		parts[1] = "no limit on processes"
	case kind == Landlock:
		parts[1] = "NO limit on processes, which needs bubblewrap"
	case os.Getuid() == 0:
		parts[1] = "NO limit on processes, since Linux exempts root"
	}
	return "rlimits: " + strings.Join(parts, ", and ")
}
