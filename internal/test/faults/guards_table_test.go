package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
)

// guardEntry is an entry of a hooks file, a plugins file or a file of servers.
type guardEntry map[string]any

func (e guardEntry) with(key string, value any) guardEntry {
	e = maps.Clone(e)
	e[key] = value
	return e
}

// guardBreakage is one way for one kind of guard to behave. Each is tried before a call and after one.
type guardBreakage struct {
	name, says string // says is part of what the caller must read
	hook       guardEntry
	webhook    http.HandlerFunc
	goFunc     func(context.Context) (hooks.Answer, error)

	allows     bool // a control: the call must get through
	onlyBefore bool
	heavy      bool // see guardRow
	untrusted  bool // it goes in the repository's file, and has no consent
	needs      callerTraits
}

const (
	guardAllows  = `echo '{"decision":"allow"}'`
	guardFloods  = `head -c 9000000 /dev/zero`
	guardIsDeaf  = `trap '' TERM; sleep 60`
	guardTimeout = 100 // milliseconds, for a guard that never answers
)

func commandGuard(script string) guardEntry {
	return guardEntry{"command": []string{"sh", "-c", script}}
}
func claudeGuard(script string) guardEntry { return commandGuard(script).with("format", "claude") }

// residentGuard runs script for each request, with its id in $id and the rest in $rest. say answers with that id.
func residentGuard(script string) guardEntry {
	return commandGuard(`say() { echo "{\"id\":\"$id\",$1}"; }; while IFS='"' read -r _ _ _ _ _ id rest; do `+script+
		`; done`).with("resident", true)
}

func webhookSaying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/webhook_allows_pre")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func interceptorSaying(a hooks.Answer, err error) func(context.Context) (hooks.Answer, error) {
	return func(context.Context) (hooks.Answer, error) { return a, err }
}

var guardBreakages = []guardBreakage{
	{name: "command allows", hook: commandGuard(guardAllows), allows: true},
	{name: "command denies", hook: commandGuard(`echo '{"decision":"deny","reason":"not today"}'`), says: "not today"},
	{name: "command is missing", hook: guardEntry{"command": []string{"./missing"}}, says: "does not exist"},
	{name: "command exits 1", hook: commandGuard(guardAllows + "; exit 1"), says: "exited with code 1"},
	{name: "command repeats its request", hook: commandGuard("tee /dev/stderr; exit 1"), says: "exited with code 1"},
	{name: "command is killed", hook: commandGuard(guardAllows + "; kill -9 $$"), says: "failed"},
	{name: "command prints garbage", hook: commandGuard(`echo '{bad'`), says: "one JSON object"},
	{name: "command is silent", hook: commandGuard("true"), says: "printed nothing"},
	{name: "command greets", hook: commandGuard("echo Welcome; " + guardAllows), says: "one JSON object"},
	{name: "command says two things", hook: commandGuard(`echo '{"decision":"deny","decision":"allow"}'`), says: "twice"},
	{name: "command mistakes the event", says: "a call it must be",
		hook: commandGuard(`grep -q pre_tool_use && echo '{"decision":"replace","output":""}' || echo '{"decision":"modify","input":{}}'`)},
	{name: "command floods", heavy: true, hook: commandGuard(guardAllows + "; " + guardFloods), says: "limit of 8 MiB"},
	{name: "command ignores TERM", heavy: true, hook: commandGuard(guardAllows+"; "+guardIsDeaf).with("timeout_ms", guardTimeout),
		says: "timed out"},
	{name: "command lacks a variable", hook: commandGuard(guardAllows).with("env", guardEntry{"A": "${NOT_SET}"}), says: "NOT_SET"},
	{name: "command is untrusted", hook: commandGuard(guardAllows).with("on_failure", "allow"),
		untrusted: true, needs: callerInPlace, says: "not trusted"},
	{name: "command rewrites off the schema", onlyBefore: true, needs: callerRunsTools, says: "rewrote the call",
		hook: commandGuard(`echo '{"decision":"modify","input":{"mark":1}}'`).with("on_failure", "allow")},
	{name: "command rewrites to a list", hook: commandGuard(`echo '{"decision":"modify","input":[]}'`), onlyBefore: true, says: "object"},
	{name: "command asks nobody", hook: commandGuard(`echo '{"decision":"ask"}'`), onlyBefore: true, says: "approval"},

	{name: "resident allows", hook: residentGuard(`say '"decision":"allow"'`), allows: true},
	{name: "resident is missing", hook: guardEntry{"command": []string{"./missing"}, "resident": true}, says: "does not exist"},
	{name: "resident exits 1", hook: residentGuard("exit 1"), says: "exited with code 1"},
	{name: "resident is killed", hook: residentGuard("kill -9 $$"), says: "failed"},
	{name: "resident prints garbage", hook: residentGuard(`echo '{bad'`), says: "one JSON object"},
	{name: "resident is silent", hook: residentGuard("true").with("timeout_ms", guardTimeout), says: "timed out"},
	{name: "resident greets", hook: residentGuard(`echo Welcome; say '"decision":"allow"'`), says: "one JSON object"},
	{name: "resident mistakes the id", hook: residentGuard(`id=1; say '"decision":"allow"'`), says: "of a request"},
	{name: "resident mistakes the event", says: "a call it must be",
		hook: residentGuard(
			`case $rest in *pre_tool_use*) say '"decision":"replace","output":""';; *) say '"decision":"modify","input":{}';; esac`)},
	{name: "resident floods", heavy: true, hook: residentGuard(guardFloods), says: "limit of 8 MiB"},
	{name: "resident ignores TERM", heavy: true, hook: residentGuard(guardIsDeaf).with("timeout_ms", guardTimeout), says: "timed out"},
	{name: "resident lacks a variable", hook: residentGuard(`say '"decision":"allow"'`).with("env", guardEntry{"A": "${NOT_SET}"}),
		says: "NOT_SET"},
	{name: "resident is untrusted", hook: residentGuard(`say '"decision":"allow"'`),
		untrusted: true, needs: callerInPlace, says: "not trusted"},

	// In this format silence is no objection.
	{name: "claude allows", hook: claudeGuard("true"), allows: true},
	{name: "claude exits 2", hook: claudeGuard("echo not today >&2; exit 2"), says: "not today"},
	{name: "claude is missing", hook: guardEntry{"command": []string{"./missing"}, "format": "claude"}, says: "does not exist"},
	{name: "claude exits 1", hook: claudeGuard("exit 1"), says: "exited with code 1"},
	{name: "claude is killed", hook: claudeGuard(`echo '{"decision":"approve"}'; kill -9 $$`), says: "failed"},
	{name: "claude prints garbage", hook: claudeGuard(`echo '{bad'`), says: "one JSON object"},
	{name: "claude greets", hook: claudeGuard(`echo Welcome; echo '{"decision":"block"}'`), says: "one JSON object"},
	{name: "claude mistakes the event", says: "the other event",
		hook: claudeGuard(`grep -q PreToolUse && k=updatedToolOutput || k=updatedInput; echo "{\"hookSpecificOutput\":{\"$k\":{}}}"`)},
	{name: "claude floods", heavy: true, hook: claudeGuard(guardFloods), says: "limit of 8 MiB"},
	{name: "claude ignores TERM", heavy: true, hook: claudeGuard(guardIsDeaf).with("timeout_ms", guardTimeout), says: "timed out"},
	{name: "claude is untrusted", hook: claudeGuard("true"), untrusted: true, needs: callerInPlace, says: "not trusted"},
	{name: "claude asks nobody", hook: claudeGuard(`echo '{"hookSpecificOutput":{"permissionDecision":"ask"}}'`),
		onlyBefore: true, says: "approval"},

	{name: "webhook allows", webhook: webhookSaying(200, `{"decision":"allow"}`), allows: true},
	{name: "webhook fails", webhook: webhookSaying(500, `{"decision":"allow"}`), says: "status 500"},
	{name: "webhook redirects", webhook: webhookSaying(307, ""), says: "status 307"},
	{name: "webhook is silent", webhook: webhookSaying(200, ""), says: "one JSON object"},
	{name: "webhook sends a page", webhook: webhookSaying(200, "<h1>Sign in</h1>"), says: "one JSON object"},
	{name: "webhook hangs up", webhook: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, says: "failed"},
	{name: "webhook hangs", hook: guardEntry{"timeout_ms": guardTimeout}, says: "timed out",
		webhook: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	{name: "webhook breaks off", says: "failed", webhook: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, `{"decision":"allow"}`)
	}},
	{name: "webhook floods", heavy: true, says: "limit of 8 MiB", webhook: func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"decision":"allow"}`)
		for spaces, err := strings.Repeat(" ", 1<<16), error(nil); err == nil; {
			_, err = io.WriteString(w, spaces)
		}
	}},
	{name: "webhook lacks a variable", webhook: webhookSaying(200, `{"decision":"allow"}`), says: "NOT_SET",
		hook: guardEntry{"headers": guardEntry{"Authorization": "Bearer ${NOT_SET}"}}},
	{name: "webhook is untrusted", webhook: webhookSaying(200, `{"decision":"allow"}`), untrusted: true, says: "failed"},

	{name: "rule allows", hook: guardEntry{"when": `input.mark == ""`}, allows: true},
	{name: "rule denies", hook: guardEntry{"when": `input.mark != ""`, "reason": "not today"}, says: "not today"},
	{name: "rule errs", hook: guardEntry{"when": `int(input.mark) > 0`}, says: "failed"},
	{name: "rule asks nobody", hook: guardEntry{"when": "true", "decision": "ask"}, onlyBefore: true, says: "approval"},

	{name: "go allows", goFunc: interceptorSaying(hooks.Answer{Decision: hooks.Allow}, nil), allows: true},
	{name: "go fails", goFunc: interceptorSaying(hooks.Answer{Decision: hooks.Allow}, errors.New("oops")), says: "returned an error"},
	{name: "go is silent", goFunc: interceptorSaying(hooks.Answer{}, nil), says: "a call it must be"},
	{name: "go panics", goFunc: func(context.Context) (hooks.Answer, error) { panic("oops") }, says: "panicked"},
	{name: "go quits", goFunc: func(context.Context) (hooks.Answer, error) { runtime.Goexit(); panic("unreached") },
		says: "ended its goroutine"},
	{name: "go is late", hook: guardEntry{"timeout_ms": guardTimeout}, says: "timed out",
		goFunc: func(ctx context.Context) (hooks.Answer, error) {
			<-ctx.Done()
			time.Sleep(5 * time.Second)
			return hooks.Answer{Decision: hooks.Allow}, nil
		}},
	{name: "go rewrites off the schema", onlyBefore: true, says: "rewrote the call",
		goFunc: interceptorSaying(hooks.Answer{Decision: hooks.Modify, Input: []byte(`{"mark":1}`)}, nil)},
}

var guardNameGaps = regexp.MustCompile(`\W+`)

// guardRows gives each breakage a tool of its own for each event.
func guardRows() (rows []guardRow) {
	for _, b := range guardBreakages {
		for _, event := range []string{"pre", "post"} {
			name, fate := guardNameGaps.ReplaceAllString(b.name, "_")+"_"+event, fateDenied
			switch {
			case event == "post" && b.onlyBefore:
				continue
			case b.allows:
				fate = fatePassed
			case event == "post" && !b.untrusted: // without consent it could not judge the output, so there must be none
				fate = fateWithheld
			}
			if b.goFunc != nil {
				b.needs |= callerEmbeds
			}
			rows = append(rows, guardRow{
				needs: b.needs, control: b.allows, heavy: b.heavy, calls: []guardCall{{tool: name, fate: fate, says: b.says}},
				install: func(r *guardRig) {
					r.declare(name)
					r.guard(b, name, hooks.Event(event+"_tool_use"))
				},
			})
		}
	}
	return rows
}
