package handover

import (
	"os"
	"syscall"
)

// Address returns a socket's path. It is short enough for one wherever the folder is, and good while that is open.
func Address(folder *os.File, name string) string {
	return "/proc/self/fd/" + digits(uint64(folder.Fd())) + "/" + name
}

// Peer returns the process at a socket's other end, if that is this user's, runs this binary, and sees the same files and network.
func Peer(fd int) (pid int, _ error) {
	peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil || int(peer.Uid) != os.Geteuid() || int(peer.Gid) != os.Getegid() {
		return 0, errStranger
	}
	for _, part := range []string{"/exe", "/root", "/ns/mnt", "/ns/net"} {
		ours, _ := os.Stat("/proc/self" + part)
		if theirs, _ := os.Stat("/proc/" + digits(uint64(peer.Pid)) + part); !os.SameFile(ours, theirs) {
			return 0, errStranger
		}
	}
	return int(peer.Pid), nil
}

func isSuspended(pid int) bool {
	status, _ := os.ReadFile("/proc/" + digits(uint64(pid)) + "/stat")
	for i := len(status) - 3; i >= 0; i-- {
		if status[i] == ')' { // the state follows the program's name
			return status[i+2] == 'T'
		}
	}
	return false
}

func executable() (os.FileInfo, error) { return os.Stat("/proc/self/exe") }

func awaitReadable(set *syscall.FdSet, timeout *syscall.Timeval) error {
	_, err := syscall.Select(1, set, nil, nil, timeout)
	return err
}
