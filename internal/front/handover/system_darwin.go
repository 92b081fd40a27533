package handover

import (
	"os"
	"syscall"
)

// Address returns a socket's path. Where that is past the system's limit of 103 bytes, no server listens.
func Address(folder *os.File, name string) string { return folder.Name() + "/" + name }

// Peer returns the process at a socket's other end, if that is this user's.
func Peer(fd int) (pid int, _ error) {
	const local, peerCredentials, peerPID = 0, 1, 2
	// Package syscall has no call for an xucred. This one fetches its first words, of which the second is the user.
	peer, err := syscall.GetsockoptICMPv6Filter(fd, local, peerCredentials)
	if err != nil || int(peer.Filt[1]) != os.Geteuid() {
		return 0, errStranger
	}
	return syscall.GetsockoptInt(fd, local, peerPID)
}

func isSuspended(int) bool { return false } // the timeout finds out

func executable() (os.FileInfo, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Stat(self)
}

func awaitReadable(set *syscall.FdSet, timeout *syscall.Timeval) error {
	return syscall.Select(1, set, nil, nil, timeout)
}
