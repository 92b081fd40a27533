package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

const (
	// soakHeapSlack allows for what the runtime keeps of its busiest moment. A million calls that each leaked a byte would exceed it.
	soakHeapSlack = 512 << 10
)

// soakReading is what the process holds.
type soakReading struct{ goroutines, descriptors, children, heap int }

func (r soakReading) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d children, %d KiB of heap", r.goroutines, r.descriptors, r.children, r.heap>>10)
}

func takeSoakReading(t *testing.T) soakReading {
	runtime.GC()
	runtime.GC() // pools take two
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return soakReading{runtime.NumGoroutine(), len(descriptors), len(ownChildren()), int(memory.HeapAlloc)}
}

// steadySoakReading waits until nothing is on its way out.
func steadySoakReading(t *testing.T, children int) (r soakReading) {
	testkit.Eventually(t, "the readings are steady", func() bool {
		earlier := r
		time.Sleep(100 * time.Millisecond)
		r = takeSoakReading(t)
		return r.children == children && r.goroutines == earlier.goroutines && r.descriptors == earlier.descriptors
	})
	return r
}

// awaitSoakReading waits until the process holds no more than it did.
func awaitSoakReading(t *testing.T, when string, began soakReading) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		r := takeSoakReading(t)
		back := r.goroutines <= began.goroutines && r.descriptors <= began.descriptors &&
			r.children == began.children && r.heap <= began.heap+soakHeapSlack
		if !back && time.Now().Before(deadline) {
			continue
		}
		t.Logf("%s: from %s", when, began)
		t.Logf("%s:   to %s", when, r)
		if !back {
			t.Errorf("%s, more is held than before", when)
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		}
		return
	}
}

// ownChildren returns the ids of this process's children, zombies too.
func ownChildren() (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if pid, _ := strconv.Atoi(filepath.Base(dir)); isOwnChild(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isOwnChild(pid int) bool {
	return strings.Contains(testkit.Read("/proc", strconv.Itoa(pid), "status"), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid()))
}

// killOwnChild kills a process if it is a child of ours, and its command line has that text.
func killOwnChild(pid int, text string) bool {
	p, _ := os.FindProcess(pid) // a handle, taken before the checks, so that the id cannot pass to another process
	defer func() { _ = p.Release() }()
	return isOwnChild(pid) && strings.Contains(testkit.Read("/proc", strconv.Itoa(pid), "cmdline"), text) && p.Kill() == nil
}
