package sandbox

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	ownThreads  = 32 // set aside for a server that runs no program
)

// room returns what all sandboxes together may use, of what we are allowed. The rest keeps the server alive.
func room() (memory int64, processes int) {
	var kib int64
	if _, err := fmt.Sscanf(read("/proc/meminfo"), "MemTotal: %d", &kib); err != nil {
		kib = math.MaxInt64 >> 10
	}
	memory = min(kib<<10, lowest(cgroupMount, cgroupOf(""), "memory.max"))
	tasks := min(math.MaxInt32, lowest(cgroupMount, cgroupOf(""), "pids.max"), lowest(cgroupMount+"/pids", cgroupOf("pids"), "pids.max"))
	var user unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &user) == nil {
		tasks = int64(min(uint64(tasks), user.Cur))
	}
	// Half, since each program, however small, also takes a thread of ours.
	return memory / 4 * 3, int(max(tasks-ownThreads, tasks/2) / 2)
}

// Fit lowers default limits to suit what we are allowed. It comes after [TakeCgroup].
func Fit(kind string, memory int64, processes, programs int) (int64, int, int) {
	const fewest = 8 // for a shell's pipeline
	allMemory, allProcesses := room()
	processes = min(processes, max(allProcesses/4, fewest)) // half of what a tenant gets
	if taken.Load() != nil {
		memory = min(memory, allMemory/2)
	} else if kind == Bubblewrap && os.Getuid() != 0 && processes > 0 {
		// An rlimit counts each program apart, so only their number keeps one tenant to three quarters of our tasks.
		programs = min(programs, max(allProcesses/2*3/processes, 1))
	}
	return memory, processes, programs
}

// cgroupOf returns the path of our cgroup for a controller of version 1 or, given "", in version 2. It is "" if there is none.
func cgroupOf(controller string) string {
	for line := range strings.Lines(read("/proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		// One outside our cgroup namespace starts with "/..".
		if path, ok := strings.CutPrefix(line, controller+":"); ok && filepath.Clean(path) == path {
			return path
		}
	}
	return ""
}

// lowest returns the tightest limit in a file of a cgroup and of those above it.
func lowest(mount, cgroup, file string) int64 {
	limit, err := strconv.ParseInt(read(mount, cgroup, file), 10, 64)
	if err != nil {
		limit = math.MaxInt64
	}
	if above := filepath.Dir(cgroup); above != cgroup {
		return min(limit, lowest(mount, above, file))
	}
	return limit
}

// read returns the text of one of the kernel's files, or "".
func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(data))
}
