package sandbox

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// apply limits a process that has a user namespace of its own, within which Linux counts processes anew.
func (l Limits) apply(pid int) error {
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: uint64(l.Memory), unix.RLIMIT_NPROC: uint64(l.Processes)} {
		var had unix.Rlimit
		err := unix.Prlimit(pid, resource, nil, &had)
		if err == nil && most > 0 {
			err = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(most, had.Cur), Max: min(most, had.Max)}, nil)
		}
		if err != nil && !errors.Is(err, unix.ESRCH) { // one that has failed already will say why
			return fmt.Errorf("setting its limits: %w", err)
		}
	}
	return nil
}

// hasClone3 looks for the call that starts a process in a cgroup, which a container's seccomp filter may refuse.
func hasClone3() bool {
	_, _, errno := unix.RawSyscall(unix.SYS_CLONE3, 0, 0, 0)
	return errno == unix.EINVAL
}
