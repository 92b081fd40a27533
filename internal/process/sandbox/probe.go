package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/basisd/basisd/internal/process/child"
)

var probes = map[string]func() error{
	Bubblewrap: probe(Bubblewrap,
		"install the bubblewrap package, on Linux, and allow unprivileged user namespaces; a container must allow them too"),
	Landlock: probe(Landlock, "it needs Linux 6.7 or later, with landlock in the kernel's lsm= list"),
}

// Probe returns nil if a kind of sandbox works on this machine, and otherwise
// why not and what to do. It tries each kind once, and remembers.
func Probe(kind string) error {
	if try := probes[kind]; try != nil {
		return try()
	}
	return CheckKind(kind)
}

func probe(kind, advice string) func() error {
	return sync.OnceValue(func() error {
		if err := try(kind); err != nil {
			return fmt.Errorf("%s does not work here (%w): %s", kind, err, advice)
		}
		return nil
	})
}

// try has a confined shell write where it may, and where it may not.
func try(kind string) error {
	dir, err := os.MkdirTemp("", "probe")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = canonical(dir)
	work := filepath.Join(dir, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		return err
	}
	out, err := child.Run(context.Background(), child.Job{Timeout: time.Minute, Limit: 4096, Command: child.Command{
		Name: "sh", Path: "/bin/sh", Args: []string{"sh", "-c", "echo > ../outside; echo > inside"}, Dir: work,
		Sandbox: New(kind, false, nil, nil).For(work, dir),
	}})
	if err != nil {
		return err
	} else if !out.OK() {
		return fmt.Errorf("a shell in it %s: %s", out.Ending, child.Secrets(nil).Quote(out.Stderr.Data))
	} else if _, err := os.Stat(filepath.Join(dir, "outside")); err == nil {
		return errors.New("a shell in it could write outside")
	}
	return nil
}
