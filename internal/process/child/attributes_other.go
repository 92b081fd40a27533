//go:build !linux

package child

import (
	"os"
	"syscall"
)

// Only Linux can end a child when its parent is killed.
func attributes(*os.File) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
