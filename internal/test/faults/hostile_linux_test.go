package faults

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/process/sandbox/sandboxtest"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

const hostileAdmin = "the-admins-own-token"

// unprivileged has a command run as nobody if we are root, whom Linux exempts from the limit on processes.
func unprivileged(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	if os.Getuid() != 0 {
		return cmd
	}
	const nobody = 65534
	home, err := os.MkdirTemp("/tmp", "nobody")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	program, err := os.ReadFile(cmd.Path)
	cmd.Path = filepath.Join(home, "basisd")
	must(t, err, os.Chown(home, nobody, nobody), os.WriteFile(cmd.Path, program, 0o755))
	cmd.Dir, cmd.Env = home, append(cmd.Env, "HOME="+home, "PATH=/usr/bin:/bin")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// tenantSession is a session, and its tenant's key.
type tenantSession struct {
	dataServer
	path string
}

func newTenantSession(admin dataServer, tenant string) tenantSession {
	var made struct {
		Key string `json:"api_key"`
	}
	_, text := admin.ask("POST", "/v1/tenants", fmt.Sprintf(`{"id": %q}`, tenant))
	must(admin.t, json.Unmarshal([]byte(text), &made))
	admin.key = made.Key
	return tenantSession{admin, "/v1/tenants/" + tenant + "/sessions/"}.another()
}

// another returns a new session of the same tenant.
func (s tenantSession) another() tenantSession {
	var made struct {
		ID string `json:"session_id"`
	}
	sessions := path.Dir(s.path)
	_, text := s.ask("POST", sessions, "")
	must(s.t, json.Unmarshal([]byte(text), &made))
	return tenantSession{s.dataServer, sessions + "/" + made.ID}
}

func shellInput(script string) string {
	return string(rawjson.Must(map[string]any{"argv": []string{"sh", "-c", script}, "timeout": 600}))
}

func (s tenantSession) sh(script string) string {
	_, text := s.ask("POST", s.path+"/tools/execute", shellInput(script))
	return text
}

// stall asks for a large reply, and never reads it.
func (s tenantSession) stall() {
	c, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	must(s.t, err)
	s.t.Cleanup(func() { _ = c.Close() })
	input := shellInput("seq 1000000")
	fmt.Fprintf(c, "POST %s/tools/execute HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		s.path, s.key, len(input), input)
}

func TestAHostileTenantCostsAQuietOneNoCall(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	serve := testkit.NewMachine(t, "", "BASIS_ADMIN_TOKEN="+hostileAdmin).
		Command("serve", "--addr", "127.0.0.1:0", "--sandbox-memory", "64", "--sandbox-processes", "20", "--sandbox-programs", "4")
	admin := startDataServer(t, unprivileged(t, serve), hostileAdmin)
	hostile, quiet := newTenantSession(admin, "hostile"), newTenantSession(admin, "quiet")

	var attacks sync.WaitGroup
	for range length(2, 8) {
		hostile.stall()
	}
	for script, want := range map[string]string{ // each is bounded, in case the limit that it tries is not there
		`for i in $(seq 200); do sleep 600 & done; echo all started`: "fork",
		`dd if=/dev/zero of=/dev/null count=1 bs=256M`:               "memory exhausted",
		`head -c 8M /dev/urandom`:                                    "not UTF-8 text",
	} {
		for range 2 {
			attacks.Go(func() {
				for range length(2, 200) {
					if got := hostile.sh(script); !strings.Contains(got, want) || strings.Contains(got, "all started") {
						t.Errorf("%s gave %.300s", script, got)
					}
				}
			})
		}
	}
	over := make(chan struct{})
	go func() {
		attacks.Wait()
		close(over)
	}()
	for calls := 0; ; calls++ {
		testkit.Contains(t, quiet.sh(fmt.Sprintf("echo call %d | cat", calls)), fmt.Sprintf(`"stdout":"call %d\n"`, calls))
		select {
		case <-over:
			return
		default:
		}
	}
}

func TestAsProcessOneItLeavesNoZombie(t *testing.T) {
	sandboxtest.Need(t, sandbox.Bubblewrap)
	serve := testkit.NewMachine(t, "", "BASIS_ADMIN_TOKEN="+hostileAdmin).Command(append([]string{"serve"}, dataServerFlags...)...)
	container := []string{"bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--as-pid-1", "--proc", "/proc", "--die-with-parent"}
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	serve.Path, serve.Args = bwrap, append(container, serve.Args...)
	session := newTenantSession(startDataServer(t, serve, hostileAdmin), "acme")
	for range 5 {
		session.sh(`sleep 600 >/dev/null 2>&1 &`)
	}
	testkit.Eventually(t, "the orphans are gone", func() bool {
		return strings.Contains(session.sh(`cat /proc/[0-9]*/comm | grep -c sleep`), `"stdout":"0\n"`)
	})
	session.sh(`kill -TERM 1`)
	if err := session.Wait(); err != nil {
		t.Errorf("a signal to process 1 gave %v", err)
	}
}
