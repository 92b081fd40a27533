package handover

import (
	"errors"
	"os"
	"path"
	"slices"
	"syscall"
)

// Folder returns where the servers' sockets are, or "". That is in the data folder, as package folders finds it, and not in
// a temporary one: there an agent's sandbox would let a command put a socket of its own.
func Folder() string {
	data := os.Getenv("BASIS_DATA_DIR")
	if xdg := os.Getenv("XDG_DATA_HOME"); data == "" && path.IsAbs(xdg) {
		data = path.Join(xdg, "basisd")
	} else if home := os.Getenv("HOME"); data == "" && home != "" {
		data = path.Join(home, ".local/share/basisd")
	}
	if !path.IsAbs(data) {
		return ""
	}
	return path.Join(data, "servers")
}

// OpenFolder opens it, if it is this user's alone.
func OpenFolder() (*os.File, error) {
	f, err := os.OpenFile(Folder(), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	var s syscall.Stat_t
	if err := syscall.Fstat(int(f.Fd()), &s); err != nil || int(s.Uid) != os.Geteuid() || s.Mode&0o077 != 0 {
		return nil, errors.Join(errors.New(f.Name()+" is not this user's alone: remove it"), err, f.Close())
	}
	return f, nil
}

// Prefixer returns what gives the start of the name of a socket on which this very binary serves a workspace.
func Prefixer() (func(root string) string, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	binary := digits(self.Sys().(*syscall.Stat_t).Ino) + digits(uint64(self.Size())) + digits(uint64(self.ModTime().UnixNano()))
	return func(root string) string {
		hash := uint64(14695981039346656037) // FNV-1a
		for _, b := range []byte(binary + root) {
			hash = (hash ^ uint64(b)) * 1099511628211
		}
		return digits(hash) + "-"
	}, nil
}

func digits(n uint64) string {
	var text []byte
	for ; n > 0 || text == nil; n /= 10 {
		text = append([]byte{'0' + byte(n%10)}, text...)
	}
	return string(text)
}

// servers names the sockets of the workspaces around the folders where the agent may have started, the nearest first.
// It only guesses: each server works out whether the request is for its workspace.
func servers(dir string, env []string) (folder *os.File, names []string) {
	folder, err := OpenFolder()
	if err != nil {
		return nil, nil
	}
	all, _ := folder.Readdirnames(0)
	prefixOf, err := Prefixer()
	if err != nil {
		return folder, nil
	}
	slices.Sort(all) // so that every call goes to the same server, and its resident hooks
	for _, dir := range append(projects(env), dir) {
		for below := ""; dir != below; dir, below = path.Dir(dir), dir {
			prefix := prefixOf(dir)
			for _, name := range all {
				if len(name) > len(prefix) && name[:len(prefix)] == prefix && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return folder, names
}

// projects returns the values of variables such as CLAUDE_PROJECT_DIR.
func projects(env []string) (dirs []string) {
	const ending = "_PROJECT_DIR="
	for _, pair := range env {
		if end := slices.Index([]byte(pair), '=') + 1; end > len(ending) && pair[end-len(ending):end] == ending {
			dirs = append(dirs, path.Clean(pair[end:]))
		}
	}
	return dirs
}

// dial connects to a server. Its error is EAGAIN if that has stalled, as is that of a later read or write.
func dial(address string) (*os.File, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	server, timeout := os.NewFile(uintptr(fd), address), syscall.NsecToTimeval(int64(Timeout))
	err = errors.Join(
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &timeout),
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &timeout),
		syscall.Connect(fd, &syscall.SockaddrUnix{Name: address}))
	pid := 0
	if err == nil {
		pid, err = Peer(fd)
	}
	if err == nil && isSuspended(pid) { // as it is when its agent has had a Ctrl-Z
		err = syscall.EAGAIN
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return server, nil
}

var errStranger = errors.New("the other end is another user's or another program, or is in a container")
