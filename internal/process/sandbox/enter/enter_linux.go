package enter

import (
	"errors"
	"syscall"
	"unsafe"
)

const (
	orders, status, ruleset = 3, 4, 5

	sysRestrictSelf   = 446 // on every architecture but MIPS, where it is no call at all
	prSetNoNewPrivs   = 38
	capabilityVersion = 0x20080522
)

// Initialisation keeps to one thread, which is the only one to outlive the exec.
func init() {
	memory, marked := syscall.Getenv(Variable)
	if !marked {
		return
	}
	_, _ = syscall.Write(status, []byte{0})
	errno := syscall.EINVAL
	errors.As(become(readOrders(), uint64(number(memory))), &errno)
	_, _ = syscall.Write(status, []byte{byte(errno)})
	syscall.Exit(1)
}

func number(digits string) (n int) {
	for _, digit := range digits {
		n = 10*n + int(digit-'0')
	}
	return n
}

func become(words []string, memory uint64) error {
	if len(words) < 3 {
		return syscall.EINVAL
	}
	dir, program, count, rest := words[0], words[1], number(words[2]), words[3:]
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, prSetNoNewPrivs, 1, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	if _, _, errno := syscall.RawSyscall(sysRestrictSelf, ruleset, 0, 0); errno != 0 {
		return errno
	}
	// Root's capabilities reach past Landlock.
	header, none := [2]uint32{capabilityVersion}, [6]uint32{}
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	if errno != 0 {
		return errno
	}
	if err := syscall.Chdir(dir); err != nil {
		return err
	}
	for _, fd := range []int{orders, status, ruleset} {
		syscall.CloseOnExec(fd)
	}
	var had syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &had); err == nil && memory > 0 {
		lower := syscall.Rlimit{Cur: min(memory, had.Cur), Max: min(memory, had.Max)}
		if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &lower); err != nil {
			return err
		}
	}
	return syscall.Exec(program, rest[:count], rest[count:])
}

func readOrders() (words []string) {
	var word []byte
	for chunk := make([]byte, 16<<10); ; {
		n, err := syscall.Read(orders, chunk)
		if n <= 0 && !errors.Is(err, syscall.EINTR) {
			return words
		}
		for _, b := range chunk[:max(n, 0)] {
			if b == 0 {
				words, word = append(words, string(word)), word[:0]
			} else {
				word = append(word, b)
			}
		}
	}
}
