package pluginhost_test

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/pluginhost"
)

func TestAPluginThatCannotStartSaysWhyAndCostsOnlyItself(t *testing.T) {
	const wrongSum = "0000000000000000000000000000000000000000000000000000000000000000"
	for _, c := range []struct{ fields, script, want string }{
		{fields: "command: [./missing]", want: "does not exist"},
		{fields: self + `, env: {A: "${NOT_SET}"}`, want: "NOT_SET is not set"},
		{fields: self + ", config: {fail: no database}", want: "no database"},
		{fields: self + ", config: {typo: 1}", want: `its config: json: unknown field "typo"`},
		{fields: self + ", config: {names_file: names}", want: `"bad.name" is not a valid name`},
		{fields: "command: [./start], sha256: '" + wrongSum + "'", want: "not the pinned"},
		{fields: "command: [./start], sha256: {plan9/arm: '" + wrongSum + "'}", want: "no entry for " + runtime.GOOS},
		{script: "echo 'no licence' >&2; exit 7", want: "exited with code 7 before the handshake; its stderr: no licence"},
		{script: `printf '{"@%s": %s}\n' timestamp 1 level null message {} >&2; exit 8`, want: "exited with code 8"},
		{script: "echo Welcome; sleep 60", want: `printed "Welcome" where the handshake belongs`},
		{script: "head -c 100000 /dev/zero | tr '\\0' x; sleep 60", want: "where the handshake belongs"},
		{script: "echo '1|2|unix|/x|grpc|'; sleep 60", want: "speaks version 2"},
		{script: "echo '1|1|tcp|127.0.0.1:0|grpc|'; sleep 60", want: "must listen on a Unix socket"},
		{script: `echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/../none|grpc|"; sleep 60`, want: "must listen on a Unix socket"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			if c.fields == "" {
				c.fields = "command: [./start]"
			}
			b := hosttest.Open(t, onePlugin(c.fields)+"-- names --\nbad.name\n-- start --\n#!/bin/sh\necho $$ >> pids\n"+c.script+"\n")
			b.Want(host.OK, "other", "", "fine")
			testkit.Eventually(t, "a call says why: "+c.want, func() bool {
				_, text := b.Try("echo", "")
				return strings.Contains(text, c.want)
			})
			testkit.Contains(t, b.Logged(), c.want)
			if _ = b.Close(); c.script == "" && b.File("pids") != "" {
				t.Error("it was started")
			}
			for _, pid := range strings.Fields(b.File("pids")) {
				testkit.Gone(t, pid)
			}
		})
	}
}

func TestASilentProgramIsGivenUpOn(t *testing.T) {
	defer func(usual time.Duration) { *pluginhost.StartTimeout = usual }(*pluginhost.StartTimeout)
	*pluginhost.StartTimeout = 100 * time.Millisecond
	b := hosttest.Open(t, onePlugin("command: [sleep, 60]"))
	_ = b.Close()
	testkit.Contains(t, b.Logged(), "did not complete the handshake within 100ms")
}

func TestThePinIsCheckedAtEveryStart(t *testing.T) {
	program := "#!/bin/sh\nexec '" + testkit.Command("")[0] + "' testplugin\n"
	pin := fmt.Sprintf("{%s/%s: '%X'}", runtime.GOOS, runtime.GOARCH, sha256.Sum256([]byte(program)))
	b := hosttest.Open(t, onePlugin("command: [./start], sha256: "+pin)+"-- start --\n"+program)
	b.Want(host.OK, "echo", "")
	testkit.Write(t, b.Dir, "-- start --\n"+program+"# changed\n")
	b.Want(host.Failed, "crash", "")
	b.Want(host.Failed, "echo", "", "not the pinned")
}
