package sabotage

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id            uint64
	thread, flags uint32
	number        int32
	arch          uint32
	pointer       uint64
	args          [6]uint64
}

// call is a system call that is waiting for its answer.
type call struct {
	notification
	shape
}

// file returns the path that the call is about, or "" if its caller has gone.
func (c call) file() string {
	name := ""
	if c.path != none {
		text, _, _ := bytes.Cut(c.memory(c.args[c.path], unix.PathMax), []byte{0})
		if name = string(text); filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
	}
	link := "cwd"
	if c.fd != none && int32(c.args[c.fd]) != unix.AT_FDCWD {
		link = fmt.Sprint("fd/", int32(c.args[c.fd]))
	}
	base, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", c.thread, link))
	if err != nil {
		return ""
	}
	return filepath.Join(base, name)
}

// memory reads the caller's, as far as it is mapped.
func (c call) memory(address uint64, size int) []byte {
	data := make([]byte, size+1)
	local := []unix.Iovec{{Base: &data[0], Len: uint64(size)}}
	n, _ := unix.ProcessVMReadv(int(c.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return data[:max(n, 0)]
}

// field reads one of the numbers of a file in /proc.
func (c call) field(file, name string) (n int64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.thread, file))
	_, rest, _ := strings.Cut(string(text), name+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// entry is the space that a name takes, besides its content.
const entry = 64

// growth is how much space the call would take, or if negative give back.
func (c call) growth(file string) int64 {
	info, err := os.Lstat(file)
	size := int64(0)
	if err == nil && !info.IsDir() {
		size = info.Size()
	}
	switch {
	case err != nil && (c.effect == creates || c.effect == opens && c.args[c.path+1]&unix.O_CREAT != 0):
		return entry
	case err != nil:
		return 0
	case c.effect == opens && c.args[c.path+1]&unix.O_TRUNC != 0:
		return -size
	case c.effect == removes && !info.IsDir():
		return -entry - size
	case c.effect == resizes: // a hole takes none
		return min(0, int64(c.args[1])-size)
	case c.effect == writes:
		at, about := int64(c.args[3]), fmt.Sprint("fdinfo/", c.args[0])
		if c.number == unix.SYS_WRITE && c.field(about, "flags")&unix.O_APPEND != 0 {
			at = size
		} else if c.number == unix.SYS_WRITE {
			at = c.field(about, "pos")
		}
		return max(0, at+int64(c.args[2])-max(at, size))
	}
	return 0
}

// writePart does the start of a write on the caller's behalf, through the very file that it has open.
func (c call) writePart(size int) (int, error) {
	process, err := unix.PidfdOpen(int(c.field("status", "Tgid")), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process) //nolint:errcheck // nothing was written to it
	fd, err := unix.PidfdGetfd(process, int(c.args[0]), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd) //nolint:errcheck // the caller still has it open
	if c.number == unix.SYS_WRITE {
		return unix.Write(fd, c.memory(c.args[1], size))
	}
	return unix.Pwrite(fd, c.memory(c.args[1], size), int64(c.args[3]))
}
