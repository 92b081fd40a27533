// Package handover passes the request of `basisd hook` to a `basisd mcp` that is running already, and so has
// been initialised and has its resident hooks. Whatever goes wrong, the hook goes on to judge the call itself.
//
// It acts as it is initialised. It imports nothing above package os, so that Go initialises it before all that is slow.
//
// The server only drafts the log's records, and sends them with its answer. The hook writes them, so
// a server that dies or stalls at any moment leaves the call to be logged exactly once.
package handover

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// Timeout is how long a server may be silent. One that is at work says so more often than that.
	Timeout = 2 * time.Second

	// Deadline is how long a hook may take. An agent lets the call run when its own deadline passes, so ours comes first.
	Deadline = 50 * time.Second

	maxInput = 16 << 20 // beside a request this large, initialisation is nothing
)

// Leftover is what an attempt that got no answer leaves to the hook.
type Leftover struct {
	Began   time.Time // the agent has been waiting since then
	Stdin   io.Reader // from its first byte
	Stalled bool      // a server is stuck, perhaps with the lock on this call's answer
}

// Left is this process's Leftover.
var Left = Leftover{Began: time.Now(), Stdin: os.Stdin}

func init() {
	// Any other flag could change the decision, and no agent is connected with one.
	standby := len(os.Args) == 4 && os.Args[3] == "--standby"
	if len(os.Args) != 3 && !standby || os.Args[1] != "hook" {
		return
	}
	if a, ok := ask(Request{Agent: os.Args[2], Standby: standby, Env: os.Environ()}); ok {
		syscall.Exit(a.print())
	}
}

// ask offers the request to each server in turn, until one takes it.
func ask(r Request) (_ Answer, ok bool) {
	var err error
	if r.Dir, err = syscall.Getwd(); err != nil {
		return Answer{}, false
	}
	folder, names := servers(r.Dir, r.Env)
	defer folder.Close()
	for _, name := range names {
		server, err := dial(Address(folder, name))
		if err != nil {
			Left.Stalled = Left.Stalled || errors.Is(err, syscall.EAGAIN)
			continue
		}
		defer server.Close()
		if r.Input == nil {
			if r.Input, ok = readStdin(); !ok {
				break
			}
		}
		r.Stalled = Left.Stalled
		a, err := exchange(server, r)
		if err == nil {
			_, _ = server.Write([]byte{Taken})
			return a, true
		}
		_, _ = server.Write([]byte{Refused})
		if !errors.Is(err, errDeclined) {
			Left.Stalled = Left.Stalled || errors.Is(err, syscall.EAGAIN)
			break
		}
	}
	return Answer{}, false
}

var errDeclined = errors.New("the server might decide otherwise")

// exchange returns the server's answer, once its records are in the log.
func exchange(server *os.File, r Request) (a Answer, err error) {
	_, err = server.Write(r.encode())
	word := []byte{Working}
	for err == nil && word[0] == Working {
		if _, err = server.Read(word); word[0] == Working && time.Since(Left.Began) > Deadline+time.Second {
			err = syscall.EAGAIN // it is alive, but stuck where its own deadline does not reach
		}
	}
	switch {
	case err != nil:
		return a, err
	case word[0] != Answered:
		return a, errDeclined
	}
	if a, err = readAnswer(server); err != nil {
		return a, err
	}
	return a, a.Log()
}

// Log appends the answer's records to the log. As for any writer of it, one write keeps the lines whole.
func (a Answer) Log() error {
	if len(a.Records) == 0 {
		return nil
	}
	f, err := os.OpenFile(a.LogFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := syscall.Write(int(f.Fd()), a.Records)
	if err == nil && n < len(a.Records) {
		return syscall.ENOSPC
	}
	return err
}

func (a Answer) print() (exitCode int) {
	if _, err := os.Stdout.Write(a.Stdout); err == nil && len(a.Failure) == 0 {
		return 0
	}
	_, _ = os.Stderr.Write(a.Failure)
	return 2
}

// readStdin reads all of it, unless that is slow or large. Either way Left.Stdin still has it all.
func readStdin() (data []byte, whole bool) {
	for data = make([]byte, 0, 4096); !whole && len(data) < maxInput && stdinIsReady(); {
		data = append(data, 0)[:len(data)] // which makes room
		n, err := os.Stdin.Read(data[len(data):cap(data)])
		if data, whole = data[:len(data)+n], errors.Is(err, io.EOF); err != nil {
			break
		}
	}
	if Left.Stdin = new(replay(data)); !whole {
		Left.Stdin = io.MultiReader(Left.Stdin, os.Stdin)
	}
	return data, whole
}

func stdinIsReady() bool {
	var set syscall.FdSet
	set.Bits[0] = 1
	left := max(0, Timeout-time.Since(Left.Began))
	return awaitReadable(&set, new(syscall.NsecToTimeval(int64(left)))) == nil && set.Bits[0] == 1
}

// replay is a bytes.Reader, whose package is initialised too late.
type replay []byte

func (r *replay) Read(p []byte) (int, error) {
	if len(*r) == 0 {
		return 0, io.EOF
	}
	n := copy(p, *r)
	*r = (*r)[n:]
	return n, nil
}
