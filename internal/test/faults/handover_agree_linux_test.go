package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// These are what the files of hooks may say from one moment to the next. "" removes one.
var agreePolicies = []string{
	"",
	"\n",
	"{schema: 1, hooks: [{name: broken, when: 'runs('}]}",
	"{schema: 1, hooks: []}",
	"{schema: 1, hooks: [{pack: git}, {pack: files}, {pack: secrets}, {pack: unclear}, {name: mask, redact: true}]}",
	`{schema: 1, hooks: [{name: one, when: 'runs("git")', decision: ask, reason: A.}]}`,
	`{schema: 1, hooks: [{name: one, when: 'runs("cat")', decision: ask, reason: B.}]}`,
	`{schema: 1, hooks: [{pack: read-only}, {name: again, when: 'repeats > 0'}]}`,
	`{schema: 1, hooks: [{name: gate, when: '"m" in marks', decision: ask, clear: [m]}, {name: mark, when: 'true', set: [m]}]}`,
	`{schema: 1, hooks: [{name: sub, when: 'writes.exists(p, p.within("sub"))', reason: C.}]}`,
	`{schema: 1, hooks: [{name: late, event: post_tool_use, when: 'output.contains("hush")', reason: D.}]}`,
	`{schema: 1, hooks: [{name: program, command: [sh, "${BASIS_WORKDIR}/say.sh"], env: {WORD: "${WORD:-none}"}, timeout_ms: 40000}]}`,
}

var agreeScripts = []string{
	`echo "{\"decision\": \"deny\", \"reason\": \"$WORD $TMPDIR\"}"`,
	`echo '{"decision": "modify", "input": {"command": "true"}}'`,
	`exit 3`,
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// change alters something that a decision rests on.
func (h handoverRig) change(r *rand.Rand) string {
	put := func(path, text string) string {
		if text == "" {
			_ = os.Remove(path)
		} else {
			must(h.T, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		}
		return fmt.Sprintf("%s became %q", path, text)
	}
	switch r.IntN(8) {
	case 0:
		return put(h.Home+"/.config/basis/hooks.yaml", oneOf(r, agreePolicies...))
	case 1:
		return put(h.Dir+"/say.sh", oneOf(r, agreeScripts...))
	case 2:
		flag := oneOf(r, "--yes", "--yes", "--revoke")
		return fmt.Sprint("trust ", flag, ": ", h.Command("trust", flag).Run())
	}
	return put(h.Dir+"/.basis/hooks.yaml", oneOf(r, agreePolicies...))
}

// anyRequest has $ID for the call's id.
func anyRequest(r *rand.Rand, dir string) (agent, request string) {
	agent = oneOf(r, "claude", "claude", "codex", "gemini")
	before, after, shell, write := "PreToolUse", "PostToolUse", "Bash", "Write"
	if agent == "gemini" {
		before, after, shell, write = "BeforeTool", "AfterTool", "run_shell_command", "write_file"
	}
	command := oneOf(r, "ls", "git push --force", "cat .env", "rm -rf ~", "rm -rf $TMPDIR/x", "echo > x", "cd .. && touch sub/y", "$(")
	fields := map[string]any{
		"hook_event_name": oneOf(r, before, before, before, after), "session_id": "s", "tool_use_id": "$ID",
		"cwd": oneOf(r, dir, dir+"/sub", ""), "tool_name": shell, "tool_input": map[string]string{"command": command},
	}
	switch r.IntN(8) {
	case 0:
		fields["tool_name"], fields["tool_input"] = write, map[string]string{"file_path": oneOf(r, "x", dir+"/sub/x", "~/x"), "content": ""}
	case 1:
		delete(fields, oneOf(r, "tool_use_id", "tool_name", "tool_input"))
	}
	if text := oneOf(r, "fine", "hush"); fields["hook_event_name"] == after {
		fields["tool_response"] = map[string]string{"stdout": text, "llmContent": text}
	}
	return agent, string(rawjson.Must(fields))
}

func TestAServerDecidesAsTheHookAloneWould(t *testing.T) {
	t.Parallel()
	h, r := newHandoverRig(t, forbiddingRule+"-- sub/x --\n-- say.sh --\n"+agreeScripts[0]).with("BASIS_TRUST=0"), random(t)
	must(t, os.Symlink("sub", h.Dir+"/link"))
	server := h.serve("--trust", "--approve=always") // which are not to count
	var story []string
	steps, handed, answers := length(60, 2000), 0, map[string]bool{}
	for step := range steps {
		if r.IntN(2) == 0 {
			story = append(story, h.change(r))
		}
		agent, request := anyRequest(r, h.Dir)
		dir := oneOf(r, h.Dir, h.Dir+"/sub", h.Dir+"/link")
		env := oneOf(r, "A=", "A=", "WORD=other", "TMPDIR=/var/tmp", "CLAUDE_PROJECT_DIR="+h.Dir+"/link", "CLAUDE_PROJECT_DIR=.")
		story = append(story, fmt.Sprint(agent, " in ", dir, " with ", env, ": ", request))

		remembered := t.TempDir() // both start from the same marks
		must(t, os.MkdirAll(h.data+"/state", 0o700), os.CopyFS(remembered, os.DirFS(h.data+"/state")))
		run := func(args ...string) (answer string, records []map[string]any) {
			must(t, os.RemoveAll(h.data+"/state"), os.CopyFS(h.data+"/state", os.DirFS(remembered)))
			told, _ := filepath.Glob(h.data + "/hooks/*/*.told") // a notice is given once, and both are to give it
			for _, file := range told {
				must(t, os.Remove(file))
			}
			hook, earlier := h.with(env).hook(strings.Replace(request, "$ID", fmt.Sprint(step, args), 1), args...), len(h.records())
			hook.Dir = dir
			answer, records = hook.answer(), h.records()[earlier:]
			for _, record := range records {
				if record["pid"] == float64(server.Process.Pid) {
					handed++
				}
				if record["ref"] != nil { // of the call's id, which differs
					record["ref"] = true
				}
				forget(record, "id", "time", "pid", "duration_ms", "chain", "sum", "after", "rules") // the last four go by its place
			}
			return answer, records
		}
		got, gotRecords := run(agent)
		want, wantRecords := run(agent, "--log-level=warn") // with a flag, it hands nothing over
		if diff := cmp.Diff(want, got) + cmp.Diff(wantRecords, gotRecords); diff != "" {
			t.Fatalf("(-alone +beside the server):\n%s\nafter:\n%s", diff, strings.Join(story, "\n"))
		}
		answers[got] = true
	}
	if t.Logf("%d requests, %d handed over and logged, %d different answers", steps, handed, len(answers)); handed < steps/10 {
		t.Error("too few were handed over to show anything")
	}
}

// forget removes keys from JSON's objects, at any depth.
func forget(value any, keys ...string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			forget(item, keys...)
		}
	case map[string]any:
		for _, key := range keys {
			delete(v, key)
		}
		for _, item := range v {
			forget(item, keys...)
		}
	}
}
