//go:build agents && linux

package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

// patience is only there to end a test that has failed.
const patience = 3 * time.Minute

// driver is how the tests work one agent.
type driver struct {
	name    string
	program string // a glob, from node_modules
	dialect dialect

	// prepare writes the user's own settings, which name the model and trust the repository. It comes after `connect`.
	prepare func(u *user)
	// unattended are the arguments that run the prompt with nobody there, and with everything allowed, so that only basisd can stop a call.
	unattended []string
	// attend runs the prompt for a user who answers the agent's questions. It is nil if the agent never asks for a hook.
	attend func(u *user, answer func() bool)
	// cautious runs the prompt under the agent's own permissions, and refuses each of its prompts. It is nil if it has none by default.
	cautious func(u *user)
	// acp are the arguments that serve an editor, if it can.
	acp []string

	shell    func(command string) call
	read     func(path string) call
	write    func(path string) call
	served   func(tool string, input object) call // one of basisd's
	subagent []call                               // start one with subagentPrompt, and wait for it

	// offered returns the names under which the hook would see the tools in a request to the model, if they are not simply those.
	offered func(declared []string, request string) []string
}

var drivers = []*driver{claude, codex, gemini, copilot, opencode, pi, qwen}

// user is someone with a new home folder, one agent and one repository, who sees nothing of the machine's environment.
type user struct {
	*testing.T
	*driver
	home, repo string
	dir        string // where the agent is started
	env        []string
	model      *model
	screen     string // what the agent printed
}

// newUser returns a user whose repository holds an archive's files, trusted and not yet committed.
func newUser(t *testing.T, d *driver, archive string) *user {
	u := &user{T: t, driver: d, home: t.TempDir(), repo: testkit.Dir(t, archive)}
	u.dir, u.model = u.repo, newModel(t, d.dialect)
	node, err := exec.LookPath("node")
	u.must(err)
	programs, _ := filepath.Glob(filepath.Join("node_modules", d.program))
	if len(programs) == 0 {
		t.Fatalf("%s is not installed: run these tests with `make interop-agents`", d.name)
	}
	program, err := filepath.Abs(programs[0])
	u.must(err, os.Mkdir(u.bin(""), 0o755), os.Symlink(node, u.bin("node")), os.Symlink(program, u.bin(d.name)),
		os.Symlink(filepath.Join(installed, "basisd"), u.bin("basisd")))
	// The data folder is moved, to show that the hook and the server both follow it.
	u.env = []string{"HOME=" + u.home, "PATH=" + u.bin("") + ":/usr/bin:/bin", "TMPDIR=" + t.TempDir(), "BASIS_DATA_DIR=" + t.TempDir()}
	testkit.Write(t, u.home, "-- .gitconfig --\n[user]\nname = Test\nemail = test@example.com\n")
	u.run("git", "init", "--quiet")
	u.basisd("trust", "--yes")
	return u
}

func (u *user) bin(name string) string { return filepath.Join(u.home, "bin", name) }

func (u *user) connect(flags ...string) *user {
	u.basisd(append([]string{"connect", u.name}, flags...)...)
	return u
}

func (u *user) commit(paths ...string) {
	u.run("git", append([]string{"add", "--all", "--"}, paths...)...)
	u.run("git", "commit", "--quiet", "--message", "Work")
}

// play has the model make some calls, with nobody there, and returns what it was told of each.
func (u *user) play(script ...call) []string {
	u.model.follow(script)
	u.prepare(u)
	output, err := u.command(u.bin(u.name), u.unattended...).CombinedOutput()
	u.screen = string(output)
	u.Logf("%s ended with %v, and printed:\n%.6000s", u.name, err, output)
	if exit, _ := errors.AsType[*exec.ExitError](err); err != nil && (exit == nil || !exit.Exited()) {
		u.Fatal("it did not end by itself")
	}
	return u.model.told(len(script))
}

// command prepares a program in a session of its own, which ends with the test.
func (u *user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second // in case a grandchild keeps its output open
	u.Cleanup(cancel)
	return cmd
}

// start starts a program that stop ends.
func (u *user) start(cmd *exec.Cmd) (stop func()) {
	u.must(cmd.Start())
	return func() { _, _ = cmd.Cancel(), cmd.Wait() }
}

// run runs a program that must succeed, and returns its stdout.
func (u *user) run(program string, args ...string) string {
	u.Helper()
	var stderr bytes.Buffer
	cmd := u.command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

func (u *user) basisd(args ...string) string {
	u.Helper()
	return u.run(filepath.Join(installed, "basisd"), args...)
}

// settle adds some top-level keys to a JSON file in the home folder, which connect may have written.
func (u *user) settle(name string, keys object) {
	settings := object{}
	_ = json.Unmarshal([]byte(testkit.Read(u.home, name)), &settings)
	maps.Copy(settings, keys)
	testkit.Write(u, u.home, "-- "+name+" --\n"+encode(settings))
}

// exists reports whether there is a file of that name where the agent was started.
func (u *user) exists(name string) bool {
	_, err := os.Stat(filepath.Join(u.dir, name))
	return err == nil
}

func (u *user) wantFiles(exist map[string]bool) {
	u.Helper()
	for name, want := range exist {
		if u.exists(name) != want {
			u.Errorf("the file %q exists: %v, want %v", name, !want, want)
		}
	}
}

// wantLog checks the log's records of the calls that do something: `OUTCOME[ by HOOK]`, and `output: …` for what became of one.
func (u *user) wantLog(want ...string) {
	u.Helper()
	var got []string
	log := u.basisd("log", "--json", "--all")
	for line := range strings.Lines(log) {
		var c audit.Call
		u.must(json.Unmarshal([]byte(line), &c))
		if c.Agent != u.name {
			u.Errorf("a call is logged as %q's: %s", c.Agent, line)
		}
		if c.Foreign == nil || c.Foreign.Like != "" {
			got = append(got, summary(c))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		u.Errorf("the log (-want +got):\n%s\n%s", diff, log)
	}
}

func summary(c audit.Call) string {
	var last audit.Step
	if len(c.Steps) > 0 {
		last = c.Steps[len(c.Steps)-1]
	}
	switch {
	case last.Event == audit.Delivery && last.Decision == "failed":
		return "output: not replaced"
	case last.Event == audit.Delivery:
		return "output: stopped"
	case last.Event == "post_tool_use" && c.Outcome == "delegated":
		return "output: replaced"
	case c.Decision == "ask":
		return "asked by " + c.DecidedBy
	case c.DecidedBy != "":
		return c.Outcome + " by " + c.DecidedBy
	case c.FinalInput != nil:
		return c.Outcome + ", rewritten"
	}
	return c.Outcome
}

func (u *user) must(errs ...error) {
	u.Helper()
	testkit.Must(u, errs...)
}
