//go:build !darwin

package callers

import (
	"bytes"
	"fmt"
	"os"
)

// parentOf returns 0 if it cannot tell.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	afterName, state := stat[bytes.LastIndexByte(stat, ')')+1:], ""
	_, _ = fmt.Sscan(string(afterName), &state, &parent)
	return parent
}
