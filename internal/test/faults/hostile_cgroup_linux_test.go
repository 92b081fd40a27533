package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
)

var givenCgroup = flag.String("cgroup", "", "a cgroup v2 `folder` that gives its children memory and pids, for tests run as root")

// unit is a cgroup such as systemd makes for a service, with TasksMax=200 and MemoryMax=800M.
type unit struct {
	t   *testing.T
	dir string
}

func newUnit(t *testing.T) unit {
	if *givenCgroup == "" {
		t.Skip("it needs -cgroup: run make test-cgroup")
	}
	dir, err := os.MkdirTemp(*givenCgroup, "*.service")
	must(t, err, os.Chmod(dir, 0o755))
	u := unit{t, dir}
	u.set("pids.max", "200")
	u.set("memory.max", "800M")
	t.Cleanup(func() {
		u.set("cgroup.kill", "1")
		testkit.Eventually(t, "the unit is empty", func() bool { return strings.Contains(u.get("cgroup.events"), "populated 0") })
		must(t, exec.Command("find", dir, "-depth", "-type", "d", "-exec", "rmdir", "{}", ";").Run())
	})
	return u
}

func (u unit) set(file, value string) {
	must(u.t, os.WriteFile(filepath.Join(u.dir, file), []byte(value), 0))
}
func (u unit) get(file string) string { return strings.TrimSpace(testkit.Read(u.dir, file)) }

// below lists the tenants' cgroups at the depth 1, the sessions' at 2 and the programs' at 3.
func (u unit) below(depth int) []string {
	found, _ := filepath.Glob(u.dir + "/basisd-sandboxes" + strings.Repeat("/*", depth) + "/cgroup.procs")
	return found
}

// delegate does what Delegate=yes does for a command's user.
func (u unit) delegate(cmd *exec.Cmd) *exec.Cmd {
	if user := cmd.SysProcAttr.Credential; user != nil {
		for _, file := range []string{".", "cgroup.procs", "cgroup.subtree_control"} {
			must(u.t, os.Chown(filepath.Join(u.dir, file), int(user.Uid), int(user.Gid)))
		}
	} else {
		must(u.t, unix.Setxattr(u.dir, "user.delegate", []byte("1"), 0))
	}
	return cmd
}

func (u unit) command(user string, flags ...string) *exec.Cmd {
	cmd := testkit.NewMachine(u.t, "", "BASIS_ADMIN_TOKEN="+hostileAdmin).
		Command(append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...)...)
	if cmd.SysProcAttr = new(syscall.SysProcAttr); user == "nobody" {
		unprivileged(u.t, cmd)
	}
	return cmd
}

func (u unit) start(cmd *exec.Cmd) dataServer {
	dir, err := os.Open(u.dir)
	must(u.t, err)
	defer dir.Close()
	cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(dir.Fd())
	return startDataServer(u.t, cmd, hostileAdmin)
}

// hold forks until that fails, and keeps the processes. It returns when it has them, or with the answer if the call has ended.
func (s tenantSession) hold(name string) (answer string) {
	const script = `sh -c 'while :; do sleep 600 & done'; echo holding > %s; exec sleep 600`
	var ended atomic.Pointer[string]
	go func() { ended.Store(new(s.sh(fmt.Sprintf(script, name)))) }()
	testkit.Eventually(s.t, name+" holds or has ended", func() bool {
		if text := ended.Load(); text != nil {
			answer = *text
			return true
		}
		_, text := s.ask("POST", s.path+"/tools/read_file", fmt.Sprintf(`{"path": %q}`, name))
		return strings.Contains(text, "holding")
	})
	return answer
}

func (s tenantSession) works() {
	s.t.Helper()
	testkit.Contains(s.t, s.sh("echo fine | cat"), `"stdout":"fine\n"`)
}

func TestCgroupKeepsHarmToTheSession(t *testing.T) {
	for _, user := range []string{"root", "nobody"} {
		t.Run(user, func(t *testing.T) {
			sandboxtest.Each(t, []string{sandbox.Bubblewrap, sandbox.Landlock}, func(t *testing.T, kind string) {
				u := newUnit(t)
				admin := u.start(u.delegate(u.command(user, "--sandbox", kind, "--sandbox-memory", "64")))
				testkit.Contains(t, admin.said, "cgroups: 64 MiB and 21 processes for each session, "+
					"300 MiB and 42 processes for each tenant, and 600 MiB and 84 processes for all")
				hostile, quiet := newTenantSession(admin, "hostile"), newTenantSession(admin, "quiet")

				testkit.Contains(t, hostile.sh(`dd if=/dev/zero of=/dev/null count=1 bs=100M; echo survived`),
					`"exit_code":137,"stdout":""`, "was killed because its sandbox ran out of memory")
				if got := hostile.sh(`kill -9 $$`); !strings.Contains(got, `"exit_code":137`) || strings.Contains(got, "memory") {
					t.Errorf("another kill gave %s", got)
				}
				testkit.Contains(t, hostile.sh(`mkfifo left; setsid sh -c 'echo > left; exec sleep 600' & cat left`), `"exit_code":0`)
				if left := u.below(1); len(left) > 0 {
					t.Errorf("with no program running, there is %v", left)
				}

				if got := hostile.hold("first"); got != "" {
					t.Fatalf("the fork loop ended: %s", got)
				}
				for i := range 10 { // with a limit for each program, these would add up to all 200
					hostile.hold(fmt.Sprint("more", i))
				}
				quiet.works()
				hostile.another().works()
				memory, swap := u.get("basisd-sandboxes/memory.max"), u.get("basisd-sandboxes/memory.swap.max")
				if memory != fmt.Sprint(600<<20) || swap != "0" {
					t.Errorf("all sandboxes may use %s bytes, and %s of swap", memory, swap)
				}

				for range 4 {
					hostile.another().hold("loop")
				}
				quiet.works()

				for i := range 9 {
					newTenantSession(admin, fmt.Sprint("crowd", i)).hold("loop")
				}
				if status, text := admin.ask("GET", "/readyz", ""); status != 200 {
					t.Errorf("with all sandboxes full, the server answers %d %s", status, text)
				}
				if all, theirs := u.get("pids.peak"), u.get("basisd-sandboxes/pids.peak"); all == "200" || theirs != "84" {
					t.Errorf("there were up to %s tasks, %s of them in sandboxes", all, theirs)
				}
			})
		})
	}
}

func TestCgroupIsSweptAfterAKill(t *testing.T) {
	u := newUnit(t)
	admin := u.start(u.delegate(u.command("root", "--sandbox", "landlock")))
	testkit.Contains(t, admin.said, "cgroups: 300 MiB and 21 processes for each session")
	newTenantSession(admin, "acme").hold("loop")
	admin.kill()
	testkit.Contains(t, u.get("basisd-sandboxes/cgroup.events"), "populated 1")

	admin = unit{t, u.dir + "/basisd-server"}.start(u.command("root", "--sandbox", "landlock"))
	if left := u.below(1); len(left) > 0 || !strings.Contains(admin.said, "cgroups:") {
		t.Errorf("%v is left, and the server said:\n%s", left, admin.said)
	}
	newTenantSession(admin, "later").works()
}

func TestCgroupOfAContainer(t *testing.T) {
	u := newUnit(t)
	cmd := u.command("root", "--sandbox-processes", "60")
	const mounts = `mount -t proc none /proc && umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"`
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", mounts, "sh"}, cmd.Args...)
	cmd.SysProcAttr.Cloneflags, cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWPID, syscall.CLONE_NEWNS|syscall.CLONE_NEWCGROUP
	admin := u.start(cmd)
	testkit.Contains(t, admin.said, "60 processes for each session", "60 processes for each tenant", "84 processes for all")
	newTenantSession(admin, "acme").works()
}

func TestCgroupThatIsNotOursIsLeftAlone(t *testing.T) {
	leftAlone := func(u unit, admin dataServer, said ...string) {
		testkit.Contains(u.t, admin.said, said...)
		if _, err := os.Stat(u.dir + "/basisd-server"); err == nil {
			u.t.Error("the server has moved")
		}
	}
	t.Run("not delegated", func(t *testing.T) {
		u := newUnit(t)
		admin := u.start(u.command("nobody"))
		leftAlone(u, admin, "rlimits: 4096 MiB for each process, and 21 processes for each program", "6 programs at once", "not delegated")
		hostile := newTenantSession(admin, "hostile")
		for i := range 6 {
			if got := hostile.hold(fmt.Sprint("loop", i)); got != "" {
				t.Fatalf("the fork loop ended: %s", got)
			}
		}
		newTenantSession(admin, "quiet").works()
		testkit.Contains(t, u.get("pids.events"), "max 0")
	})
	t.Run("not delegated to root", func(t *testing.T) {
		u := newUnit(t)
		leftAlone(u, u.start(u.command("root")), "NO limit on processes", "not delegated")
	})
	t.Run("shared, with a low rlimit", func(t *testing.T) {
		u := newUnit(t)
		other := exec.CommandContext(t.Context(), "sleep", "600")
		must(t, other.Start())
		t.Cleanup(func() { _ = other.Wait() })
		u.set("cgroup.procs", fmt.Sprint(other.Process.Pid))
		var had unix.Rlimit
		must(t, unix.Getrlimit(unix.RLIMIT_NPROC, &had), unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: 128, Max: had.Max}))
		defer func() { must(t, unix.Setrlimit(unix.RLIMIT_NPROC, &had)) }()
		leftAlone(u, u.start(u.delegate(u.command("nobody"))), "12 processes for each program", "other processes")
	})
}
