package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

const forbiddingRule = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: rule, when: 'runs("forbidden")', reason: Forbidden.}
`

// waitingHook holds up the first call that it is asked about, until there is a file called go.
const waitingHook = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: wait, command: [sh, wait.sh], timeout_ms: 40000}
-- wait.sh --
cat > /dev/null
if mkdir first 2> /dev/null; then
  echo $$ > pid
  while [ ! -e go ] && [ -e pid ]; do sleep 0.02; done
fi
echo '{"decision": "deny", "reason": "Forbidden."}'
`

func TestAHookHandsOverOnlyToAServerThatIsLikeIt(t *testing.T) {
	t.Parallel()
	const program = forbiddingRule + `  - {name: program, tools: [write_file], command: [echo, "${WORD:-}"], env: {A: "${TEAM}"}}`
	for name, c := range map[string]struct {
		archive       string
		flags         []string // the server's
		env, hookArgs []string
		handed        bool
	}{
		"the same":                    {archive: forbiddingRule, handed: true},
		"on standby":                  {archive: forbiddingRule + connected, hookArgs: []string{"--standby"}, handed: true},
		"a server with flags":         {archive: forbiddingRule, flags: []string{"--approve=always", "--read-only"}, handed: true},
		"variables that nothing uses": {archive: forbiddingRule, env: []string{"PATH=/bin", "WORD=x", "CODEX_HOME=/x"}, handed: true},
		"a program":                   {archive: program, env: []string{"OTHER=x"}, handed: true},
		"a program's variable":        {archive: program, env: []string{"WORD=x"}},
		"a program's env":             {archive: program, env: []string{"TEAM="}},
		"a program's PATH":            {archive: program, env: []string{"PATH=/usr/bin:/bin:/none"}},
		"another TMPDIR":              {archive: forbiddingRule, env: []string{"TMPDIR=/var/tmp"}},
		"another folder of settings":  {archive: forbiddingRule, env: []string{"CLAUDE_CONFIG_DIR=/none"}},
		"other global files":          {archive: forbiddingRule, env: []string{"BASIS_CONFIG_DIR=/none"}},
		"no trust":                    {archive: forbiddingRule, env: []string{"BASIS_TRUST=0"}},
		"a hook with a flag":          {archive: forbiddingRule, hookArgs: []string{"--approve=never"}},
		"a server with no discovery":  {archive: forbiddingRule, flags: []string{"--no-discovery"}},
		"a workspace inside":          {archive: "-- sub/" + forbiddingRule[4:], env: []string{"CLAUDE_PROJECT_DIR=sub"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHandoverRig(t, c.archive)
			server := h.serve(c.flags...)
			judge := h.denied(h.with(c.env...).hook(shellRequest("forbidden"), append([]string{"claude"}, c.hookArgs...)...))
			if c.handed {
				judge = server.Process
			}
			h.wantJudges(judge)
		})
	}
}

const connected = `
-- .claude/settings.json --
{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "basisd hook claude"}]}]}}
`

func TestAHookDoesNotHandOverToAnotherBinaryOrThroughAnOpenFolder(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, forbiddingRule)
	h.serve()
	other := h.hook(shellRequest("forbidden"), "claude")
	binary, err := os.ReadFile(other.Path)
	other.Path = filepath.Join(t.TempDir(), "basisd")
	syscall.ForkLock.RLock() // a child that inherited the open file would keep it from running
	err2 := os.WriteFile(other.Path, binary, 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err, err2)
	first := h.denied(other)
	must(t, os.Chmod(filepath.Join(h.data, "servers"), 0o777))
	h.wantJudges(first, h.forbidden())
}

func TestAHookFindsTheServerThatWorks(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, forbiddingRule)
	h.with("BASIS_LOG_DAYS=9").serve()
	suspended, killed := h.serve(), h.serve()
	suspended.suspend(t)
	must(t, killed.Process.Kill())
	killed.stop()
	alone := h.forbidden()
	good := h.serve()
	if len(h.sockets()) != 3 {
		t.Errorf("the killed server's socket should be gone: %q", h.sockets())
	}
	h.forbidden()
	h.wantJudges(alone, good.Process)
	if good.stop(); len(h.sockets()) != 2 {
		t.Errorf("a server should remove its socket: %q", h.sockets())
	}
}

func (s hookServer) suspend(t *testing.T) {
	must(t, s.Process.Signal(syscall.SIGSTOP))
	testkit.Eventually(t, "the server is suspended", func() bool {
		return strings.Contains(testkit.Read(fmt.Sprintf("/proc/%d/status", s.Process.Pid)), "T (stopped)")
	})
}

func TestAResidentHookStaysUntilItsServerEnds(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, `
-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: stays, command: [sh, stay.sh], resident: true, timeout_ms: 40000}]}
-- stay.sh --
echo $$ >> pid
while read -r line; do
  printf '%s\n' "$line" | sed 's/.*"id":\("[^"]*"\).*/{"id":\1,"decision":"deny","reason":"Forbidden."}/'
done
`)
	server := h.serve()
	for range 3 {
		h.forbidden()
	}
	h.wantJudges(server.Process, server.Process, server.Process)
	pid := h.AwaitPID("pid")
	if strings.Count(pid, "\n") != 1 {
		t.Fatalf("it started more than once:\n%s", pid)
	}
	server.stop()
	testkit.Gone(t, pid)
}

func TestALimitCountsCallsWhoeverJudgesThem(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, `
-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: cap, when: 'runs("forbidden")', limit: {calls: 2, per: 1h}, reason: Forbidden.}]}
`)
	server := h.serve()
	handed, alone := h.hook(shellRequest("forbidden"), "claude"), h.with("TZ=UTC").hook(shellRequest("forbidden"), "claude")
	if answers := handed.answer() + alone.answer(); answers != "" {
		t.Errorf("the first two calls got %s", answers)
	}
	h.forbidden()
	h.wantJudges(server.Process, alone.Process, server.Process)
}

func TestTheHookItselfStopsAnOutputThatWasHeld(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, `
-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: late, event: post_tool_use, when: 'output.contains("hush")', reason: Forbidden.}]}
`)
	const call = `"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "false"}`
	server := h.serve()
	h.hook(`{"hook_event_name": "PostToolUseFailure", "session_id": "s", "error": "hush", `+call+`}`, "claude").answer()
	batch := h.hook(`{"hook_event_name": "PostToolBatch", "session_id": "s", "tool_calls": [{`+call+`}]}`, "claude")
	testkit.Contains(t, batch.answer(), `"continue":false`)
	h.wantJudges(server.Process, batch.Process) // had the server taken the output and then died, the model would have been sent it
}

func TestARequestThatHasBeenReadStillReachesTheHookAlone(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, forbiddingRule)
	h.serve()
	large := h.denied(h.hook(strings.Repeat(" ", 20<<20)+shellRequest("forbidden"), "claude"))
	broken := h.hook(shellRequest("ls")[:60], "claude")
	testkit.Contains(t, broken.answer(), "exit status 2", "the request is")
	h.wantJudges(large, broken.Process)
}

func TestACallIsLoggedOnceWhenItsServerFails(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			h := newHandoverRig(t, waitingHook)
			server, request := h.serve(), shellRequest("ls")
			first := h.hook(request, "claude")
			must(t, first.Start())
			h.AwaitPID("pid")
			must(t, server.Process.Signal(signal))
			h.denied(first)
			h.denied(h.hook(request, "claude")) // the agent has the hook in two of its files
			testkit.Write(t, h.Dir, "-- go --")
			server.stop() // one that was suspended finishes its work first
			h.wantJudges(first.Process)
		})
	}
}

func TestTheServerLogsACallWhoseHookIsKilled(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, waitingHook)
	server, hook := h.serve(), h.hook(shellRequest("ls"), "claude")
	must(t, hook.Start())
	pid := h.AwaitPID("pid")
	must(t, hook.Process.Kill())
	hook.answer()
	testkit.Gone(t, pid)
	testkit.Eventually(t, "the call is logged", func() bool { return strings.Contains(h.Log(), `"decision":"deny"`) })
	h.wantJudges(server.Process)
}

func TestAHandedOverCallIsBlockedIfItCannotBeLogged(t *testing.T) {
	t.Parallel()
	h := newHandoverRig(t, forbiddingRule)
	h.serve()
	day := func(offset time.Duration) string {
		return filepath.Join(h.data, "audit", time.Now().UTC().Add(offset).Format(time.DateOnly)+".jsonl")
	}
	must(t, os.Mkdir(filepath.Dir(day(0)), 0o700), os.Symlink("/dev/full", day(0)), os.Symlink("/dev/full", day(24*time.Hour)))
	testkit.Contains(t, h.hook(shellRequest("ls"), "claude").answer(), "exit status 2", "no space left")
}

func TestKillingOrSuspendingAServerAtAnyMomentLogsEachCallOnce(t *testing.T) {
	t.Parallel()
	h, r := newHandoverRig(t, forbiddingRule), random(t)
	var asked []string
	rounds, servers := length(6, 200), map[any]bool{}
	for round := range rounds {
		server, signal := h.serve(), []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGSTOP}[round%3]
		servers[float64(server.Process.Pid)] = true
		var hooks []*hookRun
		for i := range 6 {
			asked = append(asked, fmt.Sprintf("forbidden %d-%d.", round, i))
			request := shellRequest(asked[len(asked)-1])
			if i%2 == 1 { // with no id, nothing could tell a repeat from a new call
				request = strings.Replace(request, "tool_use_id", "other", 1)
			}
			hooks = append(hooks, h.hook(request, "claude"))
		}
		h.denied(hooks[0])
		for _, hook := range hooks[1:] {
			must(t, hook.Start())
		}
		time.Sleep(time.Duration(r.IntN(8000)) * time.Microsecond)
		must(t, server.Process.Signal(signal))
		for _, hook := range hooks[1:] {
			h.denied(hook)
		}
		server.stop()
	}
	log, handed := h.Log(), 0
	for _, command := range asked {
		if n := strings.Count(log, command); n != 1 {
			t.Errorf("%q is logged %d times", command, n)
		}
	}
	for _, record := range h.records() {
		if servers[record["pid"]] {
			handed++
		}
	}
	if t.Logf("%d servers, %d calls, %d of them handed over", rounds, len(asked), handed); handed == 0 {
		t.Error("nothing has been shown")
	}
}
