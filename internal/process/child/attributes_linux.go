package child

import (
	"os"
	"syscall"
)

// A new session keeps the child from our terminal as well as our signals.
func attributes(cgroup *os.File) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL, UseCgroupFD: cgroup != nil, CgroupFD: int(cgroup.Fd())}
}
