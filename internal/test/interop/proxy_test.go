//go:build interop

package interop

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// nginxFrame goes round the manual's server block, and keeps all of nginx's files in one folder.
const nginxFrame = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	%s
}`

// startNginx runs the manual's configuration, with only its addresses and its certificate changed.
func (u user) startNginx(t *testing.T, address, upstream string) {
	t.Helper()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		nginx, err = exec.LookPath("/usr/sbin/nginx") // which is only on root's PATH
	}
	must(t, err)
	block := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(testkit.Read(ours(t, "../../../docs/operations.md")))
	if block == nil {
		t.Fatal("docs/operations.md has no configuration for nginx")
	}
	dir, server := t.TempDir(), block[1]
	for from, to := range map[string]string{
		"listen 443": "listen " + address, "http://127.0.0.1:8787": upstream,
		"/etc/ssl/basisd.pem": "basisd.pem", "/etc/ssl/private/basisd.key": "basisd.key",
	} {
		if !strings.Contains(server, from) {
			t.Fatalf("the manual no longer has %q", from)
		}
		server = strings.ReplaceAll(server, from, to)
	}
	u.shell(t, dir, "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=basisd.localhost -keyout basisd.key -out basisd.pem")
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxFrame, server), 0o600))
	cmd := u.command(t, nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { must(t, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) })
	testkit.Eventually(t, "nginx listens", func() bool { return testkit.Read(dir, "nginx.pid") != "" })
}

// visitBehindNginx has a browser use the console at an https URL. Browsers take any name under localhost for loopback.
func visitBehindNginx(t *testing.T, browser string) {
	program, err := exec.LookPath(browser)
	must(t, err)
	u, mock := newUser(t), modeltest.Start(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: strings.Repeat("pondering ", 20), Stall: true}
	})
	t.Cleanup(mock.Close)
	key := regexp.MustCompile(`bsk_\w+`).Find(u.basisd(t, "tenants", "create", "acme"))
	reserved, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	public := fmt.Sprint("https://basisd.localhost:", reserved.Addr().(*net.TCPAddr).Port)
	serve := u.command(t, filepath.Join(installed, "basisd"),
		"serve", "--addr", "127.0.0.1:0", "--sandbox", "none", "--public-url", public, "--trust-proxy")
	serve.Env = append(serve.Env, "BASIS_PROVIDER=anthropic", "BASIS_BASE_URL="+mock.URL, "BASIS_API_KEY="+modeltest.Key)
	upstream := listen(t, serve)
	must(t, reserved.Close())
	u.startNginx(t, reserved.Addr().String(), upstream)

	succeed(t, u.command(t, "node", ours(t, "testdata/proxy.mjs")),
		[]string{"BROWSER=" + program, "PUBLIC=" + public, "KEY=" + string(key)})
}

func TestTheConsoleBehindNginx(t *testing.T) {
	t.Parallel()
	visitBehindNginx(t, "chromium")
}
