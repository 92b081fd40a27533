//go:build !linux

package child

import "syscall"

// Only Linux can end a child when its parent is killed.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
