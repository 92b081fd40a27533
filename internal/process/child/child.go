// Package child starts every process that basisd runs, and sees that it ends.
//
// A child gets its own session and process group, only the environment it is
// given, and never our standard input. When it exits or is stopped, the rest of its group is killed.
package child

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is how long a child has to exit when asked: by hanging up on it, or by TERM.
	grace = time.Second
	// drainGrace is how long an exited child's descendants may keep its output open.
	drainGrace = 200 * time.Millisecond
)

// Command is a program, ready to start.
type Command struct {
	Name string // the program as it was declared, for messages
	Path string // absolute
	Args []string
	Dir  string
	Env  []string

	Secrets Secrets // values in the fields above that no message may show

	Sandbox Sandbox  // nil for a program that is not confined
	Shared  []string // further folders that it may write there
	Root    string   // if set, messages write the paths in this folder from it

	Terminal bool // it stays in our session and group, so that it can ask the user for a password
}

// Process is a running child. Close it when done.
type Process struct {
	Stdin, Stdout, Stderr *os.File // our ends of its pipes

	pid    int
	exited chan struct{}
	state  *os.ProcessState // nil if someone else reaped it
	finish func()
	alone  *os.Process // one that has no group of its own

	// A wrapper's.
	status *os.File
	leader int
	ran    func() bool

	cgroup      Cgroup // may be nil
	outOfMemory bool
}

// Start starts a command with a pipe for each of its standard streams.
func Start(c Command) (*Process, error) {
	p := &Process{exited: make(chan struct{})}
	var err error
	if c.Sandbox == nil {
		err = p.start(c, nil)
	} else {
		err = p.startConfined(c)
	}
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr, p.status)
		p.removeCgroup()
		return nil, cannotStart(c, err)
	}
	return p, nil
}

func (p *Process) start(c Command, cgroup *os.File, extra ...*os.File) error {
	theirs, err := p.pipes()
	defer closeAll(theirs...)
	if err != nil {
		return err
	}
	started := make(chan error)
	go p.watch(c, cgroup, slices.Concat(theirs, extra), started)
	return <-started
}

func (p *Process) pipes() (theirs []*os.File, err error) {
	theirs = make([]*os.File, 3)
	var errs [3]error
	theirs[0], p.Stdin, errs[0] = os.Pipe()
	p.Stdout, theirs[1], errs[1] = os.Pipe()
	p.Stderr, theirs[2], errs[2] = os.Pipe()
	return theirs, errors.Join(errs[:]...)
}

func (p *Process) watch(c Command, cgroup *os.File, files []*os.File, started chan<- error) {
	// Linux ends the child when the thread that started it ends, so hold that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	sys := attributes(cgroup)
	sys.Setsid = !c.Terminal
	process, err := os.StartProcess(c.Path, c.Args, &os.ProcAttr{
		Dir: c.Dir, Env: append([]string{}, c.Env...), Files: files, Sys: sys, // a nil Env would inherit ours
	})
	if err != nil {
		started <- err
		return
	}
	if p.pid = process.Pid; c.Terminal {
		p.alone = process
	}
	p.finish = sync.OnceFunc(func() { p.signal(syscall.SIGKILL) })
	started <- nil

	p.state, _ = process.Wait()
	p.outOfMemory = p.cgroup != nil && p.state != nil && !p.state.Success() && p.cgroup.OutOfMemory()
	deadline := time.Now().Add(drainGrace)
	_ = p.Stdin.SetWriteDeadline(time.Now())
	_ = p.Stdout.SetReadDeadline(deadline)
	_ = p.Stderr.SetReadDeadline(deadline)
	_ = p.status.SetReadDeadline(deadline)
	close(p.exited)
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.pid }

// Exited is closed when the child has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for the child and returns its code, or 128 plus the signal that ended it.
func (p *Process) ExitCode() int {
	if <-p.exited; p.state == nil {
		return -1
	}
	if status := p.state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.state.ExitCode()
}

// Ending waits for the child and says how it ended: "exited with code 1".
func (p *Process) Ending() string {
	if <-p.exited; p.outOfMemory {
		return "was killed because its sandbox ran out of memory"
	} else if p.state != nil {
		if status := p.state.Sys().(syscall.WaitStatus); status.Signaled() {
			return fmt.Sprintf("was ended by signal %d (%s)", status.Signal(), status.Signal())
		}
	}
	return fmt.Sprintf("exited with code %d", p.ExitCode())
}

// ExitsSoon gives the child a moment to exit, and reports whether it has.
func (p *Process) ExitsSoon() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

// Stop ends the child and its group, with TERM and then KILL. Its output can still be read.
func (p *Process) Stop() {
	select {
	case <-p.exited:
	default:
		p.signal(syscall.SIGTERM)
		p.ExitsSoon()
	}
	p.finish()
	<-p.exited
	p.removeCgroup()
}

// Close stops the child and closes its pipes.
func (p *Process) Close() {
	closeAll(p.Stdin)
	p.Stop()
	closeAll(p.Stdout, p.Stderr, p.status)
}

func (p *Process) signal(s syscall.Signal) {
	if p.alone != nil {
		_ = p.alone.Signal(s)
		return
	}
	if p.leader != 0 {
		p.signalConfined(s)
	}
	if p.leader == 0 || s == syscall.SIGKILL {
		_ = syscall.Kill(-p.pid, s)
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
