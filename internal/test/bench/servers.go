package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// start runs a server until the lab closes.
func (l *lab) start(server *exec.Cmd) error {
	if err := server.Start(); err != nil {
		return err
	}
	l.closers = append(l.closers, func() { stop(server) })
	return nil
}

// stop ends a server, unless it has ended.
func stop(server *exec.Cmd) { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() }

// listen starts one of basisd's HTTP servers, and returns the first address that it announces.
func (l *lab) listen(server *exec.Cmd) (*url.URL, error) {
	server.Stderr = nil
	stderr, err := server.StderrPipe()
	if err = errors.Join(err, l.start(server)); err != nil {
		return nil, err
	}
	said := ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() {
		if _, address, ok := strings.Cut(lines.Text(), " at http://"); ok {
			go io.Copy(io.Discard, stderr) //nolint:errcheck // only so that it never blocks
			return url.Parse("http://" + address)
		}
	}
	return nil, fmt.Errorf("basisd did not start: %s", said)
}

// residentKiB is the memory of a running process, without its children.
func residentKiB(server *exec.Cmd) (float64, error) { return memoryKiB(server, "VmRSS") }

func memoryKiB(server *exec.Cmd, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(fmt.Errorf("cannot read the memory of %s", server.Path), err)
	}
	return strconv.ParseFloat(string(found[1]), 64)
}
