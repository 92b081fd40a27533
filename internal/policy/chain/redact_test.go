package chain_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

const (
	redact = `name: mask, redact: true, patterns: ['tok_\w+']`
	mask   = "[redacted:github-token]"
)

var (
	token   = "ghp_" + strings.Repeat("a1B2", 9)
	secrets = "-- .env --\nDB_PASSWORD=open-sesame\n-- app.conf --\nport=1\ntoken=" + token + "\nopen-sesame tok_1\n-- notes.md --\nclean\n"
)

func wantNoSecret(t *testing.T, v any) {
	t.Helper()
	for _, secret := range []string{token[4:12], "open-sesame", "tok_1"} {
		if text := string(rawjson.Must(v)); strings.Contains(text, secret) {
			t.Errorf("%q is in %.3000s", secret, text)
		}
	}
}

func TestRedactMasksResults(t *testing.T) {
	b := hosttest.Open(t, secrets+hooksFile(redact))
	b.Want(host.OK, "read_file", `{"path":"app.conf"}`, "port=1", "token="+mask, "[redacted:DB_PASSWORD] [redacted:pattern]")
	b.Want(host.OK, "search", `{"pattern":"token="}`, "app.conf", mask)
	result, err := b.Call(t.Context(), host.Request{Tool: "execute", Input: []byte(`{"argv":["cat","app.conf","missing"]}`)})
	testkit.Must(t, err)
	testkit.Contains(t, string(result.Structured), mask, `"exit_code":1`)
	wantNoSecret(t, result)
	if record := b.Audit()[0]; record.DecidedBy != "mask" || len(record.Steps) != 1 || record.Steps[0].Decision != "replace" {
		t.Errorf("got %+v", record)
	}
}

func TestRedactChangesNothingWithoutASecret(t *testing.T) {
	var seen [2]string
	for i, policy := range []string{"", hooksFile(redact)} {
		b := hosttest.Open(t, secrets+policy)
		read, err := b.Call(t.Context(), host.Request{Tool: "execute", Input: []byte(`{"argv":["cat","notes.md"]}`)})
		unknown := func(tool.Input) (tool.Plan, error) { return tool.Plan{}, fmt.Errorf("a new shape") }
		own := host.Request{Tool: "Monitor", Foreign: &host.Foreign{Unreviewed: true, Plan: unknown}}
		_, refused := b.Delegate(t.Context(), own)
		_, changed, failed := b.Review(t.Context(), own, tool.Text("clean"))
		testkit.Must(t, err, refused, failed)
		b.Want(host.Failed, "read_file", `{"path":"missing"}`)
		seen[i] = fmt.Sprint(string(rawjson.Must(b.Tools(t.Context()))), len(read.Content), read.Structured != nil, changed)
		for _, c := range b.Audit() {
			seen[i] += fmt.Sprintln(c.Tool, c.Steps, c.Reason, c.DecidedBy, c.Masked)
		}
	}
	if seen[0] != seen[1] {
		t.Errorf("without it: %s\nwith it: %s", seen[0], seen[1])
	}
}

func TestRedactKeepsSecretsOutOfTheLogAndQuestions(t *testing.T) {
	b := hosttest.New(t, secrets+recorder+
		script("rewrite", `echo '{"decision":"ask","reason":"is tok_1 meant?","input":{"path":"`+token+`"}}'`)+
		hooksFile(`name: no, when: 'runs("false")'`, "name: rewrite, tools: [t], command: [./rewrite]", redact))
	var shown []any
	b.Builder = b.Builder.WithTool(tool.Func("slow", "d", func(_ context.Context, c tool.Call, _ struct{}) (string, error) {
		c.Report(tool.Progress{Message: "at " + token})
		return "", fmt.Errorf("%s was refused", token)
	}))
	b.Open()
	for _, call := range [][2]string{
		{"execute", `{"argv":["false","\u0067` + token[1:] + `"]}`},
		{"execute", `{"argv":"` + token + `"}`},
		{"execute", `{"argv":["` + token},
		{token, `{"a":"open-sesame"}`},
		{"write_file", `{"content":"` + strings.Repeat(" ", 4064) + token + strings.Repeat(" ", 70_000) + `","path":"long"}`},
		{"t", `{"path":"tok_1"}`},
		{"slow", `{}`},
	} {
		_, _ = b.Call(t.Context(), host.Request{
			Tool: call[0], Input: []byte(call[1]), OnProgress: func(p tool.Progress) { shown = append(shown, p) },
			Approver: func(_ context.Context, a host.Approval) (bool, error) { shown = append(shown, a); return true, nil },
		})
	}
	wantNoSecret(t, []any{b.Audit(), shown})
	testkit.Contains(t, string(rawjson.Must(shown)), "at "+mask, "is [redacted:pattern] meant?", `{"path":"`+mask)
	testkit.Contains(t, b.File("long"), token)
	testkit.Contains(t, b.File("ran"), token)
	if n := len(b.Audit()); n != 7 {
		t.Errorf("%d records", n)
	}
}

func TestAMaskIsNotWrittenOverASecret(t *testing.T) {
	b := hosttest.Open(t, secrets+hooksFile(redact))
	shell := func(text string) string {
		return string(rawjson.Must(map[string]any{"argv": []string{"sh", "-c", text}}))
	}
	for _, call := range [][2]string{
		{"write_file", `{"path":"app.conf","content":"port=2\ntoken=\u005b` + mask[1:] + `"}`},
		{"write_file", `{"path":".env","content":"DB_PASSWORD=[redacted:DB_PASSWORD]"}`},
		{"execute", shell("cat > app.conf <<'E'\ntoken=" + mask + "\nE")},
		{"execute", shell(`sed -i 's/token=.*/key=\[redacted:github-token\]/' *.conf`)},
		{"execute", shell("rm app.conf; echo '" + mask + "' > app.conf")},
	} {
		b.Want(host.Denied, call[0], call[1], "Edit around that line")
	}
	b.Want(host.OK, "execute", shell("sed -i s/port=1/port=2/ app.conf"))
	b.Want(host.OK, "write_file", `{"path":"notes.md","content":"You will see `+mask+`."}`)
	b.Want(host.OK, "execute", shell("grep -F '"+mask+"' app.conf notes.md > found"))
	testkit.Contains(t, b.File("app.conf"), "port=2", token)
}

func TestRedactHonoursToolsAndMonitor(t *testing.T) {
	b := hosttest.Open(t, secrets+hooksFile(redact+", tools: [search]", "name: watch, redact: true, mode: monitor"))
	b.Want(host.OK, "search", `{"pattern":"token="}`, mask)
	b.Want(host.OK, "read_file", `{"path":"app.conf"}`, token)
	b.Want(host.OK, "write_file", `{"path":"app.conf","content":"`+mask+`"}`)
	_, changed, err := b.Review(t.Context(), host.Request{Tool: "Bash", Foreign: &host.Foreign{}}, tool.Text(token))
	testkit.Must(t, err)
	var got string
	for _, c := range b.Audit() {
		got += fmt.Sprintf("%d %s:%s ", len(c.Steps), c.Steps[0].By, c.Steps[0].Decision)
	}
	if got != "1 mask:replace 1 watch:replace 1 watch:deny 1 watch:replace " || changed {
		t.Errorf("steps %q, changed %v", got, changed)
	}
}

func TestReplayOfMaskedInputs(t *testing.T) {
	b := hosttest.Open(t, secrets+hooksFile(redact,
		`name: url, when: 'commands.exists(c, c[1].matches("//me:[a-z-]+@"))'`, `name: key, when: 'runs("echo ghp_*")'`))
	b.Want(host.OK, "write_file", `{"path":"app.conf","content":"`+token+`"}`)
	b.Want(host.Denied, "execute", `{"argv":["echo","x://me:open-sesame@db/"]}`)
	b.Want(host.Denied, "execute", `{"argv":["echo","`+token+`"]}`)
	for i, want := range []hooks.Decision{hooks.Allow, hooks.Deny, ""} {
		then, now, err := (&trial.Replayer{Workspace: b.Workspace}).Replay(t.Context(), b.Audit()[i])
		if (err != nil) != (want == "") || err == nil && (then != want || now.Decision != want) {
			t.Errorf("call %d: was %s, now %s: %v", i, then, now.Decision, err)
		}
	}
}

func TestRedactRefusesWhatItWouldIgnore(t *testing.T) {
	for entry, problem := range map[string]string{
		`redact: true, patterns: ['(']`:      "missing closing )",
		`redact: true, event: post_tool_use`: "both before and after",
		`redact: true, when: "true"`:         `no "command", "url", "when" or "pack"`,
		`when: "true", patterns: [a]`:        `only with "redact": true`,
	} {
		_, err := hosttest.New(t, hooksFile("name: mask, "+entry)).Builder.Open(t.Context())
		testkit.Contains(t, fmt.Sprint(err), problem)
	}
}
