package sabotage

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// effect is what a system call does to a disk.
type effect int

const (
	looks effect = iota
	alters
	opens // and creates, by its flags
	creates
	writes
	resizes
	removes
)

// none stands for an argument that a call does not have.
const none = -1

// shape says which of a system call's arguments name its file.
type shape struct {
	name     string
	fd, path int
	effect   effect
}

var shapes = map[int32]shape{
	unix.SYS_OPENAT:     {"openat", 0, 1, opens},
	unix.SYS_NEWFSTATAT: {"fstatat", 0, 1, looks},
	unix.SYS_STATX:      {"statx", 0, 1, looks},
	unix.SYS_FSTAT:      {"fstat", 0, none, looks},
	unix.SYS_FACCESSAT:  {"faccessat", 0, 1, looks},
	unix.SYS_FACCESSAT2: {"faccessat2", 0, 1, looks},
	unix.SYS_READLINKAT: {"readlinkat", 0, 1, looks},
	unix.SYS_GETDENTS64: {"getdents", 0, none, looks},
	unix.SYS_READ:       {"read", 0, none, looks},
	unix.SYS_PREAD64:    {"pread", 0, none, looks},
	unix.SYS_LSEEK:      {"lseek", 0, none, looks},
	unix.SYS_MMAP:       {"mmap", 4, none, looks},
	unix.SYS_FLOCK:      {"flock", 0, none, looks},
	unix.SYS_FSYNC:      {"fsync", 0, none, looks},
	unix.SYS_FDATASYNC:  {"fdatasync", 0, none, looks},
	unix.SYS_WRITE:      {"write", 0, none, writes},
	unix.SYS_PWRITE64:   {"pwrite", 0, none, writes},
	unix.SYS_FTRUNCATE:  {"ftruncate", 0, none, resizes},
	unix.SYS_MKDIRAT:    {"mkdirat", 0, 1, creates},
	unix.SYS_SYMLINKAT:  {"symlinkat", 1, 2, creates},
	unix.SYS_UNLINKAT:   {"unlinkat", 0, 1, removes},
	unix.SYS_RENAMEAT:   {"renameat", 0, 1, alters},
	unix.SYS_RENAMEAT2:  {"renameat2", 0, 1, alters},
	unix.SYS_FCHMOD:     {"fchmod", 0, none, alters},
	unix.SYS_FCHMODAT:   {"fchmodat", 0, 1, alters},
	unix.SYS_FCHMODAT2:  {"fchmodat2", 0, 1, alters},
	unix.SYS_FCHOWN:     {"fchown", 0, none, alters},
}

// submit puts this process under the filter, and sends its parent the descriptor to answer on.
func submit() error {
	// The supervisor needs this call too, and a container may refuse it alone. Where it is allowed, this fails on the descriptor.
	if _, err := unix.PidfdGetfd(-1, 0, 0); !errors.Is(err, unix.EBADF) {
		return fmt.Errorf("pidfd_getfd: %w", err)
	}
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for number := range shapes {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Every thread; and no signal may restart a call that has been counted.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	// Until the parent has the listener, a filtered call waits: so these are raw, and nothing between them enters the runtime.
	rights, one := unix.UnixRights(0), []byte{0}
	slot := (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))
	message := &unix.Msghdr{Iov: &unix.Iovec{Base: &one[0], Len: 1}, Iovlen: 1, Control: &rights[0], Controllen: uint64(len(rights))}
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	listener, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(filter)))
	if errno == 0 {
		*slot = int32(listener)
		_, _, errno = unix.RawSyscall(unix.SYS_SENDMSG, line, uintptr(unsafe.Pointer(message)), 0)
	}
	if errno != 0 {
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return unix.Close(int(listener))
}

func receive(socket int) (listener int, err error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return 0, errors.Join(errors.New("the child did not submit"), err)
	}
	return int(*(*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))), nil
}
