package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/text/plain"
)

// Job is one run of a command, from start to exit.
type Job struct {
	Command
	Stdin   []byte
	Timeout time.Duration
	Limit   int  // bytes kept of each output stream
	Hook    bool // it judges a call, so it waits behind no command, and not for long
}

// hookWait is how long a hook waits for its turn. It is not the hook's own timeout, which a burst of calls would use up.
const hookWait = time.Minute

// ErrNoTurn is a job that ended in its sandbox's queue, and so had no effects.
var ErrNoTurn = errors.New("not run: the program was still waiting for its turn")

// ErrNotStarted matches the failure of a call that never reached its program.
var ErrNotStarted = errors.New("it did not start")

// NotStarted makes err match [ErrNotStarted], and leaves its words as they are.
func NotStarted(err error) error { return notStarted{err} }

type notStarted struct{ error }

func (e notStarted) Unwrap() []error { return []error{e.error, ErrNotStarted} }

// TimeoutError is a deadline that has passed.
type TimeoutError time.Duration

func (t TimeoutError) Error() string { return fmt.Sprintf("timed out after %s", time.Duration(t)) }

// Output is what a job left.
type Output struct {
	Stdout, Stderr Stream
	ExitCode       int
	Ending         string // "exited with code 1", "timed out after 5s"
	Stopped        bool   // by the timeout or the context
	OutOfMemory    bool   // it was killed for that, as Ending says
}

// OK reports whether the job ran to its end and succeeded.
func (o Output) OK() bool { return o.ExitCode == 0 && !o.Stopped }

// Stream is the start of what a child wrote.
type Stream struct {
	Data    []byte
	Dropped int64 // bytes past the limit
}

// String returns the data as text, with a notice if it was cut.
func (s Stream) String() string {
	text := plain.UnlessBinary(string(s.Data))
	if s.Dropped == 0 {
		return text
	}
	return text + CutNotice(len(s.Data), s.Dropped)
}

// CutNotice follows output that has reached its limit.
func CutNotice(limit int, dropped int64) string {
	return fmt.Sprintf("\n[output cut at %d MiB; %d more bytes were dropped]", limit>>20, dropped)
}

// Run runs a job. The error is for a program that did not start.
func Run(ctx context.Context, job Job) (Output, error) {
	if err := context.Cause(ctx); err != nil {
		return Output{}, err
	}
	if job.Sandbox != nil {
		done, err := job.awaitTurn(ctx)
		if err != nil {
			return Output{}, err
		}
		defer done()
	}
	p, err := Start(job.Command)
	if err != nil {
		return Output{}, err
	}
	defer p.Close()

	var out Output
	var streams sync.WaitGroup
	streams.Go(func() { out.Stdout = collect(p.Stdout, job.Limit) })
	streams.Go(func() { out.Stderr = collect(p.Stderr, job.Limit) })
	feed := func() {
		_, _ = p.Stdin.Write(job.Stdin) // a child need not read its input
		_ = p.Stdin.Close()
	}
	if len(job.Stdin) <= 4096 { // any pipe holds that much
		feed()
	} else {
		streams.Go(feed)
	}

	timeout := time.NewTimer(job.Timeout)
	defer timeout.Stop()
	select {
	case <-p.exited:
		out.Ending, out.OutOfMemory = p.Ending(), p.outOfMemory
	case <-timeout.C:
		out.Stopped, out.Ending = true, TimeoutError(job.Timeout).Error()
	case <-ctx.Done():
		out.Stopped, out.Ending = true, "was cancelled"
	}
	if out.Stopped {
		p.Stop()
	}
	streams.Wait()
	if !out.Stopped && p.neverRan() {
		return Output{}, cannotStart(job.Command, sandboxFailure(job.Command, out.Stderr))
	}
	out.ExitCode = p.ExitCode()
	return out, nil
}

func (job Job) awaitTurn(ctx context.Context) (done func(), err error) {
	if job.Hook {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, hookWait, TimeoutError(hookWait))
		defer cancel()
	}
	if done, err = job.Sandbox.Turn(ctx, job.Hook); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTurn, err)
	}
	return done, nil
}

func collect(pipe *os.File, limit int) Stream {
	r := drained(pipe)
	kept, _ := io.ReadAll(io.LimitReader(r, int64(limit)))
	if len(kept) < limit {
		return Stream{Data: kept}
	}
	dropped, _ := io.Copy(io.Discard, r)
	return Stream{kept, dropped}
}

// drained reads a child's output to its end, which comes shortly after the
// child's exit even if a descendant still holds the pipe.
func drained(pipe *os.File) io.Reader { return &drain{pipe: pipe, left: 1 << 20} }

type drain struct {
	pipe *os.File
	left int // more than a pipe holds
}

func (d *drain) Read(b []byte) (int, error) {
	n, err := d.pipe.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// On a busy machine the deadline can pass with the child's last words unread.
	if raw, err := d.pipe.SyscallConn(); err == nil && d.left > 0 {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	d.left -= n
	return n, nil
}
