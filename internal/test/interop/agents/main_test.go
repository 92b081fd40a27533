//go:build agents && linux

package agents

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// installed is the folder, outside the checkout, that holds basisd.
var installed = os.Getenv("INSTALLED")

// TestMain builds basisd, and then runs the tests again in a network namespace of their own.
func TestMain(m *testing.M) {
	prepare := loopbackUp
	if installed == "" {
		prepare = isolate
	}
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if installed != "" {
		m.Run()
	}
}

func isolate() error {
	dir, err := os.MkdirTemp("", "installed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if output, err := exec.Command("go", "build", "-o", dir, "../../../../cmd/basisd").CombinedOutput(); err != nil {
		return fmt.Errorf("building basisd: %w\n%s", err, output)
	}
	settings, err := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		return err
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = []string{"INSTALLED=" + dir, "PATH=" + os.Getenv("PATH"), "GO_SETTINGS=" + string(settings)}
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		tests.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		tests.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		tests.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return tests.Run()
}

func loopbackUp() error {
	if interfaces, err := net.Interfaces(); err != nil ||
		slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		return errors.Join(err, errors.New("this is not a new network namespace"))
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
