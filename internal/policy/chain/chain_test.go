package chain_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

const allow = `echo '{"decision":"allow"}'`

var cast = script("rewrite", `grep -q ok.txt && echo '{"decision":"modify","input":{"path":"locked.txt"}}' || `+allow) +
	script("restore", `grep -q locked.txt && echo '{"decision":"modify","input":{"path":"ok.txt"}}' || `+allow) +
	script("pin", `echo '{"decision":"modify","input":{ "path": "locked\u002etxt" }}'`) +
	script("spoil", `echo '{"decision":"modify","input":{"path":7}}'`) +
	script("lock", `grep -q locked.txt && echo '{"decision":"deny","reason":"it is locked"}' || `+allow) +
	script("ask", `echo '{"decision":"ask","reason":"are you sure?"}'`) +
	script("doubt", `echo '{"decision":"ask","reason":"really?"}'`) +
	script("propose", `echo '{"decision":"ask","input":{"path":"locked.txt"}}'`) +
	script("watch", `cat >> seen; `+allow)

func chainOf(names string) string {
	var entries []string
	for _, name := range strings.Fields(names) {
		entries = append(entries, fmt.Sprintf("name: %s, on_failure: allow, command: [./%[1]s]", name))
	}
	return recorder + cast + hooksFile(entries...)
}

func TestChains(t *testing.T) {
	for _, c := range []struct {
		chain   string
		outcome host.Outcome
		text    string
		steps   string // a recheck is marked +
	}{
		{"watch", host.OK, "ok.txt", "watch:allow"},
		{"rewrite watch", host.OK, "locked.txt", "rewrite:modify watch:allow"},
		{"watch rewrite", host.OK, "locked.txt", "watch:allow rewrite:modify +watch:allow"},
		{"rewrite lock watch", host.Denied, `denied by hook "lock": it is locked`, "rewrite:modify lock:deny"},
		{"lock rewrite", host.Denied, `denied by hook "lock": it is locked`, "lock:allow rewrite:modify +lock:deny"},
		{"rewrite restore", host.Denied, `hook "rewrite" and hook "restore"`, "rewrite:modify restore:modify +rewrite:modify"},
		{"rewrite pin", host.OK, "locked.txt", "rewrite:modify pin:modify"},
		{"spoil", host.Denied, "path: expected string", "spoil:failed"},
		{"ask watch", host.Denied, "are you sure? (it needs approval, and there is nobody to ask)", "ask:ask watch:allow approver:failed"},
		{"ask doubt", host.Denied, `are you sure?; hook "doubt" also asks: really?`, "ask:ask doubt:ask approver:failed"},
		{"propose lock", host.Denied, "it is locked", "propose:ask lock:deny"},
		{"ask rewrite lock", host.Denied, "it is locked", "ask:ask rewrite:modify lock:deny"},
	} {
		t.Run(c.chain, func(t *testing.T) {
			t.Parallel()
			b := hosttest.Open(t, chainOf(c.chain))
			b.Want(c.outcome, "t", `{"path":"ok.txt"}`, c.text)
			if ran := b.File("ran") != ""; ran != (c.outcome == host.OK) {
				t.Errorf("the tool left %q", b.File("ran"))
			}
			record := b.Audit()[0]
			var steps []string
			for _, s := range record.Steps {
				steps = append(steps, map[bool]string{true: "+"}[s.Recheck]+s.By+":"+s.Decision)
			}
			if got := strings.Join(steps, " "); got != c.steps {
				t.Errorf("steps %q, want %q", got, c.steps)
			}
			if strings.Contains(c.chain, "lock") {
				testkit.Contains(t, string(record.Input)+string(record.FinalInput), `{"path":"ok.txt"}{"path":"locked.txt"}`)
			}
		})
	}
}

func TestRequests(t *testing.T) {
	b := hosttest.Open(t, `
-- .basis/tools.yaml --
schema: 1
tools:
  t:
    description: d
    input_schema: {required: [big, s]}
    command: [/bin/echo, "{{input.big}}", "{{input.s}}"]
  other: {description: d, command: ["true"]}
`+cast+hooksFile("name: a, tools: [t], command: [./watch]", `name: b, event: post_tool_use, tools: ["?"], command: [./watch]`))
	const input = `{"id":21000000,"big":9007199254740993,"s":"a b; echo x && y"}`
	b.Want(host.OK, "other", "")
	b.Want(host.OK, "t", input)
	record := b.Audit()[1]
	common := fmt.Sprintf(`"workspace":%q,"agent_id":"test","tool_call_id":%q,"tool_name":"t","input":%s,`, b.Dir, record.ID, input) +
		`"action":{"kind":"shell","commands":[["echo","9007199254740993","a b; echo x && y"]],` +
		`"reads":[],"writes":[],"removes":[],"opaque":false,"hosts":[],"env":[]},"marks":[],"repeats":0`
	want := `{"hook_schema":1,"event":"pre_tool_use",` + common + "}\n" +
		`{"hook_schema":1,"event":"post_tool_use",` + common + `,"output":"9007199254740993 a b; echo x && y\n","is_error":false}` + "\n"
	if got := b.File("seen"); got != want || string(record.Input) != input {
		t.Errorf("the hooks saw\n%s\nwant\n%s\nand the log has %s", got, want, record.Input)
	}
}

func TestOrder(t *testing.T) {
	sign := func(name string) string {
		return `echo ` + name + ` $(basename "$PWD") >> "$BASIS_WORKDIR/order"; ` + allow
	}
	file := func(dir, name string) string {
		return "-- " + dir + "hooks.yaml --\nschema: 1\nhooks: [{name: " + name + ", command: [./sign]}]\n"
	}
	b := hosttest.New(t, recorder+
		file(".basis/", "workspace")+script("sign", sign("workspace"))+
		file("../config/", "global")+script("../config/sign", sign("global"))+
		file("../etc/", "system")+script("../etc/sign", sign("system")))
	defer func(usual string) { folders.System = usual }(folders.System)
	folders.System = b.Dir + "/../etc"
	first := hooks.Interceptor{Name: "first", Func: func(context.Context, hooks.Request) (hooks.Answer, error) {
		testkit.Write(t, b.Dir, "-- order --\ninterceptor\n")
		return hooks.Answer{Decision: hooks.Allow}, nil
	}}
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithInterceptor(first)).
		WithHooks(hooks.Hook{Name: "supplied", Command: []string{"sh", "-c", sign("supplied")}})
	b.Open().Want(host.OK, "t", "")
	if got, want := b.File("order"), "interceptor\nsupplied my repo\nsystem etc\nglobal config\nworkspace my repo\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func intercepted(t *testing.T, i hooks.Interceptor, native ...tool.Tool) *hosttest.Bed {
	b := hosttest.New(t, recorder)
	i.Name = "guard"
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithInterceptor(i))
	for _, n := range native {
		b.Builder = b.Builder.WithTool(n)
	}
	return b.Open()
}

func TestAnInterceptorThatBreaksDenies(t *testing.T) {
	yes := hooks.Answer{Decision: hooks.Allow}
	for want, fn := range map[string]func() (hooks.Answer, error){
		"panicked: boom":          func() (hooks.Answer, error) { panic("boom") },
		"returned an error: down": func() (hooks.Answer, error) { return yes, errors.New("down") },
		`the decision ""`:         func() (hooks.Answer, error) { return hooks.Answer{}, nil },
		"ended its goroutine":     func() (hooks.Answer, error) { runtime.Goexit(); return yes, nil },
		"timed out":               func() (hooks.Answer, error) { <-t.Context().Done(); return yes, t.Context().Err() },
	} {
		i := hooks.Interceptor{Func: func(context.Context, hooks.Request) (hooks.Answer, error) { return fn() }}
		if want == "timed out" {
			i.Timeout = time.Millisecond
		}
		b := intercepted(t, i)
		if b.Want(host.Denied, "t", "", `hook "guard" failed`, want); b.File("ran") != "" {
			t.Errorf("%s: the tool ran", want)
		}
	}
}

func TestAnInterceptorCannotEditTheInputInPlace(t *testing.T) {
	intercepted(t, hooks.Interceptor{Func: func(_ context.Context, r hooks.Request) (hooks.Answer, error) {
		copy(r.Input, `{"path":"no`)
		return hooks.Answer{Decision: hooks.Allow}, nil
	}}).Want(host.OK, "t", `{"path":"ok"}`, `{"path":"ok"}`)
}

func TestAfterTheCall(t *testing.T) {
	rich := tool.Func("rich", "d", func(_ context.Context, call tool.Call, _ struct{}) (tool.Result, error) {
		call.Report(tool.Progress{Done: 1, Message: "s3cret"})
		r := tool.Text("text")
		r.Content, r.Structured = append(r.Content, tool.Content{Type: tool.ImageContent, MIMEType: "image/png"}), []byte(`{"k":"s3cret"}`)
		return r, nil
	})
	for _, c := range []struct {
		answer hooks.Answer
		want   string
	}{
		{hooks.Answer{Decision: hooks.Replace, Output: []byte(`"clean"`)}, "clean |  | false"},
		{hooks.Answer{Decision: hooks.Replace, Output: []byte(`{ "n": 1.10 }`), IsError: new(true)}, `{"n":1.10} | {"n":1.10} | true`},
		{hooks.Answer{Decision: hooks.Deny, Reason: "a key"}, `the tool ran, but hook "guard" withheld its output: a key |  | true`},
	} {
		b := intercepted(t,
			hooks.Interceptor{Event: hooks.PostToolUse, Func: func(_ context.Context, r hooks.Request) (hooks.Answer, error) {
				testkit.Contains(t, string(r.Output), "text", "image/png", "s3cret")
				return c.answer, nil
			}}, rich)
		var progress []tool.Progress
		r, err := b.Call(t.Context(), host.Request{Tool: "rich", OnProgress: func(p tool.Progress) { progress = append(progress, p) }})
		if got := fmt.Sprintf("%s | %s | %v", r.Text(), r.Structured, r.IsError); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
		if len(progress) != 1 || progress[0] != (tool.Progress{Done: 1}) {
			t.Errorf("progress: %v", progress)
		}
	}
}

func TestApproval(t *testing.T) {
	for want, approver := range map[string]func() (bool, error){
		"":                     func() (bool, error) { return true, nil },
		"approval was refused": func() (bool, error) { return false, nil },
		"failed: are you sure? (it needs approval, and hung up)": func() (bool, error) { return true, errors.New("hung up") },
		"panicked": func() (bool, error) { panic("boom") },
	} {
		b := hosttest.New(t, chainOf("ask rewrite"))
		b.Builder = b.Builder.WithApprover(func(_ context.Context, a host.Approval) (bool, error) {
			testkit.Contains(t, a.String(), `Hook "ask" asks: are you sure?`, `input:   {"path":"locked.txt"}`, `command: ["sh","-c","tee`)
			return approver()
		})
		outcome := map[bool]host.Outcome{true: host.OK, false: host.Denied}[want == ""]
		b.Open().Want(outcome, "t", `{"path":"ok.txt"}`, want)
	}
}

func TestASecretThatARewriteAddsReachesOnlyTheTool(t *testing.T) {
	t.Setenv("TOKEN", "hunter2-token")
	b := hosttest.New(t, recorder+hooksFile(`name: sign, command: [echo, '{"decision":"ask","input":{"key":"${TOKEN}"}}']`))
	var shown string
	b.Builder = b.Builder.WithApprover(func(_ context.Context, a host.Approval) (bool, error) { shown = a.String(); return true, nil })
	b.Open().Want(host.OK, "t", "", `{"key":"hunter2-token"}`)
	record := b.Audit()[0]
	if all := fmt.Sprintf("%s %s %s", shown, record.FinalInput, record.Steps[0].Input); strings.Count(all, `{"key":"***"}`) != 3 {
		t.Errorf("got %s", all)
	}
}

func TestALongValueHidesNoOtherFromTheApprover(t *testing.T) {
	input := fmt.Sprintf(`{"content":"%s","path":"target\u202e.txt","zzz":"%[1]s"}`, strings.Repeat("x", 9000))
	testkit.Contains(t, host.Approval{Input: []byte(input)}.String(), `input.path: "target\u202e.txt"`, "(4906 bytes NOT SHOWN)")
}
