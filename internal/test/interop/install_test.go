//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// offline returns the variables with which a user's go shares the caller's caches and settings, and fetches nothing.
func offline(t *testing.T) []string {
	t.Helper()
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	must(t, err)
	var settings map[string]string
	must(t, json.Unmarshal(out, &settings))
	env := []string{"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local"}
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	return env
}

// shell runs a script that must succeed, and returns its stdout. Only go test's own limit ends it: on a cold cache, a build takes minutes.
func (u user) shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-euc", script)
	cmd.Dir, cmd.Env = dir, u.command(t, "sh").Env
	return succeed(t, cmd, append(offline(t), env...))
}

// fromAClone runs a script in a clone of the last commit, and deletes the clone. It returns the folder that the script knew as $OUT.
func fromAClone(t *testing.T, script string) string {
	t.Helper()
	out, clone := testkit.Dir(t, ""), testkit.Dir(t, "")
	newUser(t).shell(t, clone, `git clone -q --depth 1 "file://$CHECKOUT" .`+"\n"+script, "CHECKOUT="+ours(t, "../../.."), "OUT="+out)
	must(t, os.RemoveAll(clone))
	return out
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	worksAlone(t, filepath.Join(fromAClone(t, `GOBIN=$OUT go install ./cmd/basisd`), "basisd"))
}

func TestAnArchiveUnpackedElsewhere(t *testing.T) {
	t.Parallel()
	const name, platform = "basisd_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH, runtime.GOOS + "/" + runtime.GOARCH
	u, out := newUser(t), fromAClone(t, `
		echo draft >docs/untracked.md
		umask 077
		GIT_COMMITTER_DATE=2001-02-03T04:05:06Z git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m Release
		git tag -f v1.2.3
		make dist PLATFORMS=`+platform+`
		mv dist/* "$OUT"`)
	testkit.Contains(t, u.shell(t, out, "sha256sum -c checksums.txt"), name+".tar.gz: OK")

	// Nothing in it may tell who built it, or when.
	entry := regexp.MustCompile(`^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) 0/0 +\d+ 2001-02-03 04:05 ` + name + "/")
	listing := u.shell(t, out, "tar --utc -xvvf "+name+".tar.gz")
	for line := range strings.Lines(listing) {
		if !entry.MatchString(line) || strings.Contains(line, "untracked") {
			t.Errorf("the archive holds %s", line)
		}
	}
	testkit.Contains(t, listing, name+"/LICENSE\n", name+"/README.md\n", name+"/docs/cli.md\n", name+"/schemas/tools.schema.json\n")

	basisd, notices := filepath.Join(out, name, "basisd"), testkit.Read(out, name, "THIRD_PARTY_NOTICES")
	testkit.Contains(t, u.output(t, "", basisd, "version"), "basisd v1.2.3 (", platform)
	built := u.shell(t, out, "go version -m "+name+"/basisd")
	testkit.Contains(t, built, "CGO_ENABLED=0", "-trimpath=true", "\tdep\t")
	for _, module := range regexp.MustCompile(`\tdep\t(\S+)\t(\S+)`).FindAllStringSubmatch(built, -1) {
		testkit.Contains(t, notices, "==== "+module[1]+"@"+module[2]+": ")
	}
	worksAlone(t, basisd)
}

// worksAlone uses each part of the program that needs a file of ours: the starter policy, the console, a demo, the migrations.
func worksAlone(t *testing.T, basisd string) {
	u, dir := newUser(t), testkit.Dir(t, "-- notes.txt --\none\ntwo\nthree\n")
	command := func(args ...string) *exec.Cmd {
		cmd := u.command(t, basisd, args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+os.Getenv("PATH")) // without the basisd that the other tests use
		return cmd
	}
	succeed(t, command("init"), nil)
	testkit.Contains(t, succeed(t, command("call", "count_lines", `{"path": "notes.txt"}`), nil), "3 notes.txt")

	s := spawn(t, command("mcp"))
	for input, want := range map[string]string{`{"path": "notes.txt"}`: "3 notes.txt", `{"path": ".env"}`: "denied by hook"} {
		got, err := s.call("count_lines", input)
		must(t, err)
		testkit.Contains(t, fmt.Sprint(got), want)
	}

	url := listen(t, command("dev", "--addr", "127.0.0.1:0"))
	curl := func(path string, args ...string) string {
		return u.output(t, "", "curl", append(args, "-sSL", "--fail-with-body", url+path)...)
	}
	page := curl("/tools")
	testkit.Contains(t, page, "count_lines", `"/assets/base.css`, `"/assets/live.js`)
	for _, asset := range regexp.MustCompile(`"(/assets/[^"]+)"`).FindAllStringSubmatch(page, -1) {
		if curl(asset[1]) == "" {
			t.Errorf("%s is empty", asset[1])
		}
	}
	var session struct {
		ID string `json:"session_id"`
	}
	must(t, json.Unmarshal([]byte(curl("/v1/tenants/dev/sessions", "-d", `{"workspace": "demo:notes-api"}`)), &session))
	testkit.Contains(t, curl("/v1/tenants/dev/sessions/"+session.ID+"/tools/execute", "-d", `{"argv": ["ls"]}`),
		`"outcome":"ok"`, "README.md")
}
