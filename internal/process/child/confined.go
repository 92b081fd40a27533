package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// Files is the disk as a program sees it.
type Files interface {
	Stat(path string) (fs.FileInfo, error)
	Open(path string) (*os.File, error)
}

// Disk is all that we ourselves can see.
var Disk Files = disk{}

type disk struct{}

func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (disk) Open(path string) (*os.File, error)    { return os.Open(path) }

// Sandbox confines a command.
type Sandbox interface {
	Files
	// Wrap returns the program that starts c confined, or nil if c is to start as it is.
	Wrap(c Command) (*Wrapper, error)
	// Turn waits until one more job may run in it. Hooks have turns of their own.
	Turn(ctx context.Context, hook bool) (done func(), err error)
}

// Wrapper is a program that starts another. It runs unconfined, so it is
// never given that one's environment as its own: LD_PRELOAD would act on it.
type Wrapper struct {
	Path      string
	Args, Env []string
	Orders    []string // what it reads from descriptor 3, each ended by a NUL
	Extra     *os.File // its descriptor 5, which Start closes; may be nil

	NewCgroup func() (Cgroup, error) // makes the one that it starts in; may be nil

	// These read what it reports on descriptor 4.

	Started func(io.Reader) (leader int, err error) // leader heads the program's process group, if that is not the wrapper's
	Ran     func() bool                             // after it has exited: did the program ever run? May be nil.
}

// Cgroup holds one program, and all that it starts.
type Cgroup interface {
	Open() (*os.File, error)
	OutOfMemory() bool // has Linux killed something in it for that?
	Remove()           // kills what is left in it; may be called again
}

// Files returns the disk as the command would see it.
func (c Command) Files() Files {
	if c.Sandbox == nil {
		return Disk
	}
	return c.Sandbox
}

// startConfined looks for faults first, since a wrapper would word them in its own way, or run the file with a shell.
func (p *Process) startConfined(c Command) error {
	if err := c.Check(); err != nil {
		return err
	}
	hasNUL := func(s string) bool { return strings.Contains(s, "\x00") }
	if slices.ContainsFunc(slices.Concat(c.Args, c.Env, []string{c.Path, c.Dir}), hasNUL) {
		return errors.New("its arguments and variables cannot hold the NUL character")
	}
	w, err := c.Sandbox.Wrap(c)
	if err != nil {
		return err
	} else if w == nil {
		return p.start(c, nil)
	}
	defer closeAll(w.Extra)
	if err := c.format(); err != nil {
		return err
	}
	theirOrders, orders, err := os.Pipe()
	status, theirStatus, statusErr := os.Pipe()
	p.status, p.ran = status, w.Ran
	if err = errors.Join(err, statusErr); err == nil {
		err = p.startWrapper(w, theirOrders, theirStatus)
	}
	closeAll(theirOrders, theirStatus)
	if err == nil {
		_, _ = orders.WriteString(strings.Join(w.Orders, "\x00") + "\x00") // a wrapper that is gone shows in its status
	}
	if closeAll(orders); err != nil {
		return err
	}
	if p.leader, err = w.Started(drained(status)); err != nil {
		p.Stop()
	}
	if errors.Is(err, io.EOF) {
		err = sandboxFailure(c, collect(p.Stderr, quoteLength))
	}
	return err
}

func (p *Process) startWrapper(w *Wrapper, orders, status *os.File) (err error) {
	var cgroup *os.File
	if w.NewCgroup != nil {
		if p.cgroup, err = w.NewCgroup(); err != nil {
			return err
		}
		if cgroup, err = p.cgroup.Open(); err != nil {
			return err
		}
		defer cgroup.Close()
	}
	return p.start(Command{Path: w.Path, Args: w.Args, Env: w.Env, Dir: "/"}, cgroup, orders, status, w.Extra)
}

func (p *Process) removeCgroup() {
	if p.cgroup != nil {
		p.cgroup.Remove()
	}
}

// neverRan reports that an exit code is the wrapper's own.
func (p *Process) neverRan() bool {
	return p.ran != nil && p.ExitCode() == 1 && !p.ran()
}

func sandboxFailure(c Command, stderr Stream) error {
	return fmt.Errorf("its sandbox failed: %s", c.Secrets.Quote(stderr.Data))
}

// signalConfined spares the wrapper, whose end would take the program's grace away.
func (p *Process) signalConfined(s syscall.Signal) {
	select {
	case <-p.exited: // the id may be another's by now
	default:
		if syscall.Kill(-p.leader, s) != nil { // it has no group yet, so the program has not begun
			_ = syscall.Kill(p.leader, syscall.SIGKILL)
		}
	}
}
