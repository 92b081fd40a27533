//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// withKeyring gives the user a session bus of their own, which starts no service by itself, and GNOME's keyring on it.
func (k tickets) withKeyring() (_ tickets, send func(args ...string) string) {
	t := k.t
	run, err := os.MkdirTemp("", "bus") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(run) })
	testkit.Write(t, run, `-- bus.conf --
<busconfig><listen>unix:path=`+run+`/bus</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	k.env = []string{"DBUS_SESSION_BUS_ADDRESS=unix:path=" + run + "/bus", "XDG_RUNTIME_DIR=" + run}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := k.command(t, program, args...)
		cmd.Env, cmd.Stdin = append(cmd.Env, k.env...), strings.NewReader("the keyring's password")
		return cmd
	}
	start := func(cmd *exec.Cmd) {
		must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	send = func(args ...string) string {
		output, _ := command("dbus-send", append([]string{"--print-reply", "--dest=org.freedesktop.secrets"}, args...)...).Output()
		return string(output)
	}
	start(command("dbus-daemon", "--nofork", "--config-file", filepath.Join(run, "bus.conf")))
	testkit.Eventually(t, "the bus listens", func() bool {
		return command("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetId").Run() == nil
	})
	start(command("gnome-keyring-daemon", "--foreground", "--components=secrets", "--unlock"))
	testkit.Eventually(t, "the keyring is open", func() bool {
		return strings.Contains(send(loginKeyring, "org.freedesktop.DBus.Properties.Get", collection, "string:Locked"), "false")
	})
	return k, send
}

const (
	loginKeyring = "/org/freedesktop/secrets/collection/login"
	collection   = "string:org.freedesktop.Secret.Collection"
)

func TestALoginInARealKeyring(t *testing.T) {
	k, send := newTickets(t).withKeyring()
	wantKeys := func(n int) {
		t.Helper()
		items := send(loginKeyring, "org.freedesktop.DBus.Properties.Get", collection, "string:Items")
		if strings.Count(items, "object path") != n {
			t.Errorf("want %d keys, got %s", n, items)
		}
	}
	for range 2 {
		testkit.Contains(t, k.login(), "encrypted with a key in your keyring")
		wantKeys(1)
	}
	k.says("servers logout tickets", `Signed out of server "tickets".`+"\n")
	wantKeys(0)

	k.login()
	agent := spawn(t, k.basisd("mcp"))
	testkit.Eventually(t, "its tools appear", func() bool { return agent.tools(t)[whoami] != nil })
	send("/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock", "array:objpath:"+loginKeyring)
	k.control("expire")
	k.control("release")
	k.wantAnswer(agent, "the holder of ***") // it has the key already
	if files := k.filesWithTokens(); len(files) > 0 {
		t.Errorf("the tokens can be read in %v", files)
	}
	k.says("call "+whoami, "unlock that, or run `basisd servers login tickets --no-keyring`")
	testkit.Contains(t, k.login(), "The keyring is not used")
	k.says("call "+whoami, "the holder of ***")
}
