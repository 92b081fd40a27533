package child

import "syscall"

// A new session keeps the child from our terminal as well as our signals.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
