package chain_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/tool"
)

func TestRules(t *testing.T) {
	many := `{"n":[` + strings.Repeat("1,", 200) + `1]}`
	for _, c := range []struct{ when, input, want string }{
		{`tool == "t" && agent == "test" && workspace.endsWith("my repo") && kind == "shell"`, "", "denied"},
		{`commands.exists(c, c[0] == "sh") && !opaque`, "", "denied"},
		{`input.n == 9007199254740993`, `{"n":9007199254740993}`, "denied"},
		{`input.n == 9007199254740993`, `{"n":9007199254740992}`, ""},
		{`input.n > 2 && input.o.k[0] == null`, `{"n":2.5,"o":{"k":[null]}}`, "denied"},
		{`has(input.path) && input.path.glob("**/*.{pem,key}")`, `{"path":"a/b.pem"}`, "denied"},
		{`has(input.path) && input.path.glob("**/*.pem")`, "", ""},
		{`input.?path.orValue("src").within("src")`, "", "denied"},
		{`input.path.within("src") || input.path.within(".")`, `{"path":"/srcs"}`, ""},
		{`basisd_folders.exists(d, d.endsWith("/config"))`, "", "denied"},
		{`input.path == "x"`, "", `failed: the input has no "path"`},
		{`input.path`, `{"path":"x"}`, "failed: its condition came to something other"},
		{`input.path.glob(input.path)`, `{"path":"["}`, "not a valid glob"},
		{`["db", "./db/", workspace, workspace + "/db"].all(d, input.path.within(d))`, `{"path":"x/../db/a.sql"}`, "denied"},
		{`["db/*", "./db/**", "db/", workspace + "/db/*.sql"].all(g, input.path.glob(g))`, `{"path":"./db/a.sql"}`, "denied"},
		{`input.path.within("~/.aws") && input.path.glob("~/.aws/*") && !input.path.within(".")`,
			`{"path":"` + os.Getenv("HOME") + `/.aws/key"}`, "denied"},
		{`input.path.within(".")`, `{"path":"../out"}`, ""},
		{`tool.glob(input.path)`, `{"path":"` + strings.Repeat("{,}", 30) + `z"}`, "too involved"},
		{`input.n.all(a, input.n.all(b, input.n.all(c, a == b)))`, many, "cost limit exceeded"},
	} {
		b := hosttest.New(t, recorder)
		b.Builder = b.Builder.WithHooks(hooks.Hook{Name: "rule", When: c.when})
		if outcome, text := b.Open().Try("t", c.input); (outcome == host.OK) != (c.want == "") || !strings.Contains(text, c.want) {
			t.Errorf("%s with %.40s: got %s", c.when, c.input, text)
		}
	}
}

func TestARuleNeedsNoConsentAndFollowsItsFailurePolicy(t *testing.T) {
	b := hosttest.New(t, hooksFile(`name: loose, when: input.missing == 1, on_failure: allow`, `name: quiet, when: "false"`))
	b.Builder = b.Builder.WithGate(func(host.Entry) error { return errors.New("no consent") })
	b.Open().Want(host.OK, "list_files", "")
	if steps := b.Audit()[0].Steps; len(steps) != 1 || steps[0].Decision != "failed" {
		t.Errorf("logged %+v", steps)
	}
}

func TestMistakesInAHookAreReportedByLine(t *testing.T) {
	for fields, want := range map[string]string{
		`when: 'comands.size() > 0'`:                        `when: at column 1: there is no "comands"; did you mean "commands"?`,
		`when: 'tool == '`:                                  "when: at column 9: Syntax error",
		`when: 'tool == 1'`:                                 "no matching overload",
		`when: 'tool.replace("a", input.b) == ""'`:          "must be a literal",
		`when: 'tool.glob("[a")'`:                           "not a valid glob",
		`when: tool`:                                        "must come to true or false",
		`when: 'tool.matches("(")'`:                         "matches",
		`when: opaque, decision: allow`:                     "use deny or ask",
		`when: opaque, decision: ask, event: post_tool_use`: "use deny",
		`when: opaque, command: [x]`:                        `when: this goes only with a hook with no "command"`,
		`command: [x], reason: no`:                          `reason: this goes only with "when"`,
		`command: [x], url: "http://localhost"`:             "not both",
		`command: [x], format: claude, resident: true`:      "resident: this goes only with",
		`command: [x], format: gemini`:                      "use claude",
		`decision: deny`:                                    `"when"`,
	} {
		_, err := hosttest.New(t, hooksFile("name: h, "+fields)).Builder.Open(t.Context())
		testkit.Contains(t, fmt.Sprint(err), "hooks.yaml:3: hooks[0]", want)
	}
}

func TestAnAgentsOwnTool(t *testing.T) {
	b := hosttest.Open(t, hooksFile(
		`name: lenient, tools: [Other], when: "true", on_failure: allow`,
		`name: doubt, tools: [execute], when: 'commands.exists(c, c[0] == "rm")', decision: ask`,
		`name: hide, tools: [execute], event: post_tool_use, when: 'input.argv[0] == "env"', reason: it shows keys`))
	request := func(name, input string, canAsk bool) host.Request {
		return host.Request{Tool: name, Input: []byte(input), Foreign: &host.Foreign{
			Like: map[string]string{"Bash": "execute"}[name], CanAsk: canAsk,
			Plan: func(in tool.Input) (tool.Plan, error) {
				if argv, ok := in.Fields()["argv"].([]any); ok {
					return tool.Plan{Command: []string{argv[0].(string)}}, nil
				}
				return tool.Plan{}, errors.New("no argv")
			},
		}}
	}
	for _, r := range []host.Request{
		request("Bash", `{"argv":["ls"]}`, true), request("Bash", `{"argv":["rm"]}`, true), request("Bash", `{"argv":["rm"]}`, false),
		request("Bash", `{}`, true), request("Other", `{}`, true),
	} {
		_, _ = b.Delegate(t.Context(), r)
	}
	for _, program := range []string{"ls", "env"} {
		result, changed, err := b.Review(t.Context(), request("Bash", `{"argv":["`+program+`"]}`, true), tool.Text("s3cret"))
		if err != nil || changed != (program == "env") || strings.Contains(result.Text(), "s3cret") == changed {
			t.Errorf("%s: got %q, %v, %v", program, result.Text(), changed, err)
		}
	}
	var got []string
	for _, c := range b.Audit() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %.28s", c.Decision, c.Outcome, c.Reason)))
	}
	want := "allow delegated|ask delegated no reason given|deny denied no reason given (it needs ap|" +
		"deny denied it cannot judge a request of|allow delegated|allow delegated it shows keys"
	if strings.Join(got, "|") != want {
		t.Errorf("logged %q", got)
	}
}
