package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/basisd/basisd/host"
)

// callerTraits say which rows apply to a caller.
type callerTraits int

const (
	callerRunsTools callerTraits = 1 << iota // basisd runs the tool, not another agent
	callerInPlace                            // not on a private copy, so the repository needs consent
	callerEmbeds                             // it can have Go interceptors
	callerIsCostly                           // each call takes a process or a page, so only a soak tries more than a few rows

	callerIsLocal = callerRunsTools | callerInPlace
)

// guardedCaller is one way in. call makes the calls in their order, and fills in what came of each.
type guardedCaller struct {
	name   string
	traits callerTraits
	call   func(*guardRig, []*guardCall)
}

var everyCaller = []guardedCaller{
	{"library", callerIsLocal | callerEmbeds, callByLibrary},
	{"call", callerIsLocal | callerIsCostly, callByCommand},
	{"mcp", callerIsLocal, callByStdio},
	{"mcp --http", callerIsLocal, callByMCPOverHTTP},

	{"hook claude", callerInPlace | callerIsCostly, claudeAsCaller.call},
	{"hook codex", callerInPlace | callerIsCostly, codexAsCaller.call},
	{"hook gemini", callerInPlace | callerIsCostly, geminiAsCaller.call},
	{"hook cursor", callerInPlace | callerIsCostly, cursorAsCaller.call},

	{"library run", callerIsLocal | callerEmbeds, callByModel(runByLibrary)},
	{"run", callerIsLocal, callByModel(runByCommand(promptToCall))},
	{"subagent", callerIsLocal, callByModel(runByCommand(promptToSpawn))},
	{"run --resume", callerIsLocal, callByModel(runByResuming)},
	{"run --workspace", callerRunsTools, callByModel(runByCommand(promptToCall, "--workspace", "."))},
	{"acp", callerIsLocal, callByModel(runByEditor)},
	{"hosted run", callerRunsTools, callByModel(runByAPI)},

	{"tool route", callerRunsTools, callByToolRoute},
	{"session mcp", callerRunsTools, callBySessionMCP},
	{"console", callerIsLocal | callerIsCostly, callByConsole},
	{"console session", callerRunsTools | callerIsCostly, callByConsole},
}

// embed opens the workspace in the test's own process.
func (r *guardRig) embed(runtime host.RuntimeBuilder) *host.Workspace {
	for _, i := range r.interceptors {
		runtime = runtime.WithInterceptor(i)
	}
	w, err := host.NewWorkspaceBuilder(r.Dir).WithRuntimeBuilder(runtime.WithConfigDir(r.config).WithDataDir(r.data)).
		WithGate(func(host.Entry) error { return errors.New("it is not trusted") }).Open(r.T.Context())
	must(r.T, err)
	r.T.Cleanup(func() { must(r.T, w.Close()) })
	return w
}

func callByLibrary(r *guardRig, calls []*guardCall) {
	w := r.embed(host.NewRuntimeBuilder())
	for _, c := range calls {
		result, err := w.Call(r.T.Context(), host.Request{Tool: c.tool, Input: []byte(c.input())})
		if c.failed, c.text = err != nil || result.IsError, result.Text(); err != nil {
			c.text += err.Error()
		}
	}
}

// finish runs basisd to its end.
func (r *guardRig) finish(stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), io.MultiWriter(&out, r), io.MultiWriter(&errOut, r.log)
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(r.T, err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errOut.String()
}

func callByCommand(r *guardRig, calls []*guardCall) {
	for _, c := range calls {
		code, stdout, stderr := r.finish("", "call", c.tool, c.input())
		c.failed, c.text = code != 0, stdout+stderr
	}
}

func callByStdio(r *guardRig, calls []*guardCall) { callByMCP(r, r.converse("mcp"), calls) }

func callByMCPOverHTTP(r *guardRig, calls []*guardCall) {
	callByMCP(r, &httpPeer{url: r.listen("mcp", "--http", "127.0.0.1:0", "repo=.") + "/mcp/repo", seen: r}, calls)
}

func callByMCP(r *guardRig, p rpcPeer, calls []*guardCall) {
	must(r.T, greetMCP(r.T.Context(), p))
	for _, c := range calls {
		var err error
		c.text, c.failed, err = callMCP(r.T.Context(), p, c.tool, c.input())
		must(r.T, err)
	}
}

// agentAsCaller plays an agent with `basisd hook` installed: it runs a tool of its own unless the answer, in its format, is a no.
type agentAsCaller struct {
	name, prefix          string // the prefix is that of its MCP tools' names
	before, after, output string // its two events, and its key for the output
	refusal, replacement  string // what says so in an answer
}

var (
	claudeAsCaller = agentAsCaller{"claude", "mcp__other__", "PreToolUse", "PostToolUse",
		"tool_response", `"permissionDecision":"deny"`, `"updatedToolOutput":`}
	codexAsCaller = agentAsCaller{"codex", "mcp__other__", "PreToolUse", "PostToolUse",
		"tool_response", `"permissionDecision":"deny"`, `"decision":"block"`}
	geminiAsCaller = agentAsCaller{"gemini", "mcp_other_", "BeforeTool", "AfterTool",
		"tool_response", `"decision":"deny"`, `"decision":"deny"`}
	cursorAsCaller = agentAsCaller{"cursor", "MCP:", "preToolUse", "postToolUse", "tool_output",
		`"permission":"deny"`, `"updated_mcp_tool_output":`}
)

func (a agentAsCaller) call(r *guardRig, calls []*guardCall) {
	for _, c := range calls {
		request := fmt.Sprintf(`"cwd":%q,"tool_name":%q,"tool_input":%s`, r.Dir, a.prefix+c.tool, c.input())
		if c.text, c.failed = a.ask(r, a.before, request, a.refusal); c.failed {
			continue
		}
		appendMark(r.Dir+"/"+guardMarks, c.mark)
		request += fmt.Sprintf(`,%q:%q`, a.output, guardSecret+c.mark)
		if c.text, c.failed = a.ask(r, a.after, request, a.replacement); !c.failed {
			c.text = guardSecret + c.mark
		}
	}
}

func (a agentAsCaller) ask(r *guardRig, event, request, objection string) (answer string, objects bool) {
	// Two of the agents would put a question to their user.
	code, answer, stderr := r.finish(fmt.Sprintf(`{"hook_event_name":%q,%s}`, event, request), "hook", a.name, "--approve", "never")
	if code != 0 || answer != "" && !json.Valid([]byte(answer)) {
		r.T.Errorf("%s: exit code %d, with %s%s", request, code, answer, stderr)
	}
	return answer, strings.Contains(answer, objection)
}
