package sandbox

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/process/child"
)

// A cgroup that is delegated to us gets two children. Linux allows processes only in the leaves.
const (
	serverCgroup    = "basisd-server"
	sandboxesCgroup = "basisd-sandboxes" // holds TENANT/SESSION/PROGRAM
)

// taken is nil until TakeCgroup has succeeded.
var taken atomic.Pointer[cgroups]

// cgroups is the tree of all sandboxes. A tenant or a session is in it only while it runs a program.
type cgroups struct {
	dir       string
	memory    int64 // for all together
	processes int
	mu        sync.Mutex // keeps a parent from being removed before its new child is made
}

// TakeCgroup has every box with limits use cgroups in place of rlimits from now on, or says why it cannot.
// It moves this process, so it is for our own commands and never for an embedder. No child may be running.
func TakeCgroup() error {
	own := filepath.Join(cgroupMount, cgroupOf(""))
	top := strings.TrimSuffix(own, "/"+serverCgroup) // where a killed server has left no other place to start in
	if err := checkDelegated(top); err != nil {
		return err
	}
	processes := strings.Fields(read(own, "cgroup.procs"))
	if len(processes) == 0 || slices.ContainsFunc(processes, isStranger) {
		return errors.New("other processes share the server's")
	}
	server, t := filepath.Join(top, serverCgroup), &cgroups{dir: filepath.Join(top, sandboxesCgroup)}
	t.memory, t.processes = room()
	err := os.MkdirAll(server, 0o755)
	for _, pid := range processes {
		err = cmp.Or(err, set(server, "cgroup.procs", pid))
	}
	if err != nil {
		return err
	}
	removeCgroup(t.dir) // what a killed server has left
	if err := cmp.Or(set(top, "cgroup.subtree_control", controllers), makeBranch(t.dir, t.memory, t.processes)); err != nil {
		return err
	}
	taken.Store(t)
	return nil
}

func checkDelegated(dir string) error {
	switch available := strings.Fields(read(dir, "cgroup.controllers")); {
	case cgroupOf("") == "" || !slices.Contains(available, "memory") || !slices.Contains(available, "pids"):
		return errors.New("the server is in no cgroup v2 with the memory and pids controllers")
	case unix.Access(dir, unix.W_OK) != nil || keptBySystemd(dir):
		return errors.New("the server's is not delegated to it")
	case unix.Access(filepath.Join(dir, "cgroup.kill"), unix.F_OK) != nil || !hasClone3():
		return errors.New("that needs Linux 5.14, and the clone3 system call")
	}
	return nil
}

// keptBySystemd finds a unit without Delegate=yes. Root could write there, but systemd would stop the whole unit when one
// program is killed for memory. A delegated unit is marked, or is given to a user other than its parent's.
func keptBySystemd(dir string) bool {
	marked := func(attribute string) bool { _, err := unix.Getxattr(dir, attribute, nil); return err == nil }
	var unit, parent unix.Stat_t
	given := unix.Stat(dir, &unit) == nil && unix.Stat(filepath.Dir(dir), &parent) == nil && unit.Uid != parent.Uid
	return slices.Contains([]string{".service", ".scope"}, filepath.Ext(dir)) &&
		!given && !marked("user.delegate") && !marked("trusted.delegate")
}

// isStranger is false for this process, and for the one that started it in [child.Init].
func isStranger(pid string) bool {
	if pid == "1" && os.Getppid() == 1 {
		theirs, _ := os.Stat("/proc/1/exe")
		ours, _ := os.Stat("/proc/self/exe")
		return !os.SameFile(theirs, ours)
	}
	return pid != strconv.Itoa(os.Getpid())
}

// add makes the cgroup of one program. The limits are on those above it, which it cannot see from its cgroup namespace.
func (t *cgroups) add(l Limits) (child.Cgroup, error) {
	name := func(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }
	tenant := filepath.Join(t.dir, name(l.Tenant))
	session := filepath.Join(tenant, name(l.Session))
	g := &programCgroup{t, filepath.Join(session, rand.Text())}
	t.mu.Lock()
	err := cmp.Or(
		makeBranch(tenant, tenantShare(t.memory, l.Memory), tenantShare(t.processes, l.Processes)),
		makeBranch(session, l.Memory, l.Processes), set(session, "cgroup.max.depth", "1"),
		os.Mkdir(g.dir, 0o755), set(g.dir, "memory.oom.group", "1"),
	)
	t.mu.Unlock()
	if err != nil {
		g.Remove()
		return nil, fmt.Errorf("making its cgroup: %w", err)
	}
	return g, nil
}

// tenantShare is half of what all may use, unless one session is allowed more.
func tenantShare[N int | int64](all, session N) N { return min(all, max(all/2, cmp.Or(session, all))) }

// programCgroup is a [child.Cgroup].
type programCgroup struct {
	tree *cgroups
	dir  string
}

func (g *programCgroup) Open() (*os.File, error) { return os.Open(g.dir) }

func (g *programCgroup) OutOfMemory() bool {
	_, kills, found := strings.Cut(read(g.dir, "memory.events"), "oom_kill ")
	return found && !strings.HasPrefix(kills, "0")
}

func (g *programCgroup) Remove() {
	removeCgroup(g.dir)
	g.tree.mu.Lock()
	defer g.tree.mu.Unlock()
	for dir := filepath.Dir(g.dir); dir != g.tree.dir; dir = filepath.Dir(dir) {
		_ = syscall.Rmdir(dir) // refused while it has another child
	}
}

const controllers = "+memory +pids"

// makeBranch makes a cgroup, unless it is there, that limits all those below it. A zero is no limit.
func makeBranch(dir string, memory int64, processes int) error {
	const mostPIDs = 4 << 20 // Linux refuses a higher limit
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	bytes := "max"
	if memory > 0 {
		bytes = strconv.FormatInt(memory, 10)
		if err := set(dir, "memory.swap.max", "0"); err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel may have no swap
			return err
		}
	}
	tasks := strconv.Itoa(min(cmp.Or(processes, mostPIDs), mostPIDs))
	return cmp.Or(set(dir, "memory.max", bytes), set(dir, "pids.max", tasks), set(dir, "cgroup.subtree_control", controllers))
}

// removeCgroup kills all that is in a cgroup and below it, and removes those. It gives up on a process that is stuck in the kernel.
func removeCgroup(dir string) {
	_ = set(dir, "cgroup.kill", "1")
	populated := func() bool { return strings.Contains(read(dir, "cgroup.events"), "populated 1") }
	for pause := time.Millisecond; pause < 5*time.Second && populated(); pause *= 2 {
		time.Sleep(pause)
	}
	removeEmpty(dir)
}

func removeEmpty(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	_ = syscall.Rmdir(dir)
}

// set writes to one of a cgroup's files. Unlike os.WriteFile, it reports a missing one as missing.
func set(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(value)
	return err
}
