package sabotage

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// answer is the kernel's struct seccomp_notif_resp.
type answer struct {
	id    uint64
	value int64
	errno int32 // negated
	flags uint32
}

var proceed = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

func refuse(errno unix.Errno) answer { return answer{errno: -int32(errno)} }

type supervisor struct {
	listener int

	mu     sync.Mutex
	plan   Plan
	report Report
	room   int64 // on a disk that has filled
}

// obey takes each plan from the child, and tells it what came of the one before, until the child ends.
func (s *supervisor) obey(child io.ReadWriter) {
	for orders := json.NewDecoder(child); ; {
		var next Plan
		if orders.Decode(&next) != nil {
			return
		}
		s.mu.Lock()
		last := s.report
		s.plan, s.report, s.room = next, Report{}, 0
		s.mu.Unlock()
		_ = json.NewEncoder(child).Encode(last) // if the child has gone, the next read says so
	}
}

// answerAll returns when no process is left under the filter.
func (s *supervisor) answerAll() {
	defer unix.Close(s.listener) //nolint:errcheck // nothing was written to it
	// Only for speed: the two sides take turns on one processor.
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		ready := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if s.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			a := s.judge(call{n, shapes[n.number]})
			a.id = n.id
			s.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a))
		}
	}
}

// control fails if the caller has gone meanwhile.
func (s *supervisor) control(request uintptr, argument unsafe.Pointer) bool {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), request, uintptr(argument)); errno != unix.EINTR {
			return errno == 0
		}
	}
}

func (s *supervisor) judge(c call) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plan.Dir == "" || s.plan.Fault != Fail && c.effect == looks {
		return proceed
	}
	file := c.file()
	if !strings.HasPrefix(file+"/", s.plan.Dir+"/") {
		return proceed
	}
	switch {
	case s.plan.Fault == Full:
		return s.ration(c, file)
	case s.plan.Fault == Kill && c.effect == opens && c.growth(file) == 0, !s.count(c, file):
		return proceed
	case s.plan.Fault == Kill:
		s.note(unix.Kill(int(c.thread), unix.SIGKILL)) // which waits on us, so the id is still its own
	}
	return refuse(unix.EIO)
}

// count reports whether a call is the Nth.
func (s *supervisor) count(c call, file string) bool {
	if s.report.Calls++; s.report.Calls == s.plan.N {
		s.report.Hit = c.name + " " + file
	}
	return s.report.Calls == s.plan.N
}

func (s *supervisor) ration(c call, file string) answer {
	need := c.growth(file)
	if need > 0 && s.count(c, file) {
		s.room = need / 2
	}
	if s.report.Hit == "" || need <= s.room {
		s.room -= need
		return proceed
	}
	fits := int64(c.args[2]) - need + s.room
	if c.effect != writes || fits == 0 {
		return refuse(unix.ENOSPC)
	}
	n, err := c.writePart(int(fits))
	s.note(err)
	s.room = 0
	return answer{value: int64(n)}
}

func (s *supervisor) note(err error) {
	if err != nil {
		s.report.Err = err.Error()
	}
}
