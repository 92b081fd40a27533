package command_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// oneTool is a workspace with the tool "t", given as the inside of a YAML flow mapping.
func oneTool(fields string) string {
	return "-- .basis/tools.yaml --\nschema: 1\ntools:\n  t: {description: A tool., " + fields + "}\n"
}

const properties = `input_schema: {required: [v], properties: {v: {}, opt: {}, mode: {enum: [-a, ""]}, ` +
	`n: {type: integer, default: 10000000000000000001}}}`

func TestArguments(t *testing.T) {
	t.Setenv("NAME", "{{input.v}}")
	for _, c := range []struct{ args, input, want string }{
		{`"{{input.v}}"`, `{"v":"a b; echo $HOME ${NAME} {{input.opt}} *"}`, "<a b; echo $HOME ${NAME} {{input.opt}} *>"},
		{`"{{input.v}}"`, `{"v":""}`, "<>"},
		{`"{{ input.v }}"`, `{"v":9007199254740993}`, "<9007199254740993>"},
		{`"{{input.v}}"`, `{"v":-1.50}`, "<-1.50>"},
		{`"{{input.v}}"`, `{"v":{"k":[true,"<"]}}`, `<{"k":[true,"<"]}>`},
		{`"{{input.v}}", end`, `{"v":["a b",2]}`, "<a b><2><end>"},
		{`"{{input.v}}", end`, `{"v":[]}`, "<end>"},
		{`"--v={{input.v}}/{{input.v}}"`, `{"v":"-x"}`, "<--v=-x/-x>"},
		{`--, "{{input.v}}"`, `{"v":"-rf"}`, "<--><-rf>"},
		{`"{{input.n}}"`, `{"v":0}`, "<10000000000000000001>"},
		{`"{{input.n}}"`, `{"v":0,"n":2}`, "<2>"},
		{`{if: mode, args: ["{{input.mode}}"]}`, `{"v":0,"mode":"-a"}`, "<-a>"},
		{`{if: opt, args: [-o, "{{input.opt}}"]}, end`, `{"v":0,"opt":0}`, "<-o><0><end>"},
		{`{if: opt, args: [-o]}, end`, `{"v":0,"opt":false}`, "<end>"},
		{`{if: opt, args: [-o]}, end`, `{"v":0,"opt":null}`, "<end>"},
		{`{if: opt, args: [-o]}, end`, `{"v":0}`, "<end>"},
		{`"{{.Dir}}", "${NAME}", "${UNSET:-a b}", "$${NAME}", "${1}", 010`, `{"v":0}`, "<{{.Dir}}><{{input.v}}><a b><${NAME}><${1}><010>"},
	} {
		b := hosttest.Open(t, oneTool(properties+`, command: [printf, "<%s>", `+c.args+`]`))
		if got := b.Want(host.OK, "t", c.input); got != c.want {
			t.Errorf("[%s] with %s: got %s, want %s", c.args, c.input, got, c.want)
		}
	}
}

func TestValuesThatCannotBeArguments(t *testing.T) {
	for _, c := range []struct{ args, input, want string }{
		{`"{{input.v}}"`, `{"v":"-rf"}`, `v: must not start an argument with "-"`},
		{`"{{input.v}}"`, `{"v":["ok","--force"]}`, `v: must not start`},
		{`"{{input.v}}"`, `{"v":["--","-rf"]}`, `v: must not start`},
		{`"{{input.v}}-x"`, `{"v":""}`, `v: must not start`},
		{`"${EMPTY:-}{{input.v}}"`, `{"v":"-x"}`, `v: must not start`},
		{`{if: mode, args: ["{{input.mode}}{{input.v}}"]}`, `{"v":"-x","mode":""}`, `must not start`},
		{`{if: opt, args: [--]}, "{{input.v}}"`, `{"v":"-x"}`, `v: must not start`},
		{`"{{input.v}}", --`, `{"v":"-x"}`, `v: must not start`},
		{`"{{input.v}}"`, `{"v":"a\u0000b"}`, "NUL"},
		{`"{{input.v}}"`, `{"v":null}`, "null"},
		{`"{{input.v}}"`, `{}`, "missing properties: 'v'"},
	} {
		hosttest.Open(t, oneTool(properties+`, command: [echo, `+c.args+`]`)).Want(host.Invalid, "t", c.input, c.want)
	}
}

func TestManifestErrors(t *testing.T) {
	for fields, want := range map[string]string{
		`command: []`:                                                "tools.t.command: a command is needed",
		`cwd: .`:                                                     "tools.t: a command is needed",
		`command: go test ./...`:                                     `["go","test","./..."]`,
		`command: [a], side_effect: read_only`:                       "use process or external",
		`command: [a], timeout: 5`:                                   `did you mean "timeout_ms"?`,
		`command: [a], timeout_ms: 5s`:                               "whole milliseconds",
		`command: [a], env: {V: "{{input.v}}"}`:                      "only in the command",
		`command: [a], input_schema: {type: array}`:                  `must be "object"`,
		`command: [a], input_schema: {properties: {v: {type: str}}}`: "tools.t.input_schema.properties.v.type: ",
		`command: [a, {if: v}]`:                                      `a group needs`,
		properties + `, command: ["{{input.v}}"]`:                    "the program cannot come from the input",
		properties + `, command: [{if: v, args: [a]}, b]`:            "the program cannot come from the input",
		properties + `, command: [a, "{{input.opt}}"]`:               `command[1]: "opt" may be absent`,
		properties + `, command: [a, "{{input.mdoe}}"]`:              `did you mean "mode"?`,
		`input_schema: {properties: {n: {type: integer, default: x}}}, command: [a, "{{input.n}}"]`:    "the default does not fit",
		`input_schema: {required: [v], properties: {v: {type: array}}}, command: [a, "-x{{input.v}}"]`: "must be a whole argument",
	} {
		_, err := hosttest.New(t, oneTool(fields)).Builder.Open(t.Context())
		broken, ok := errors.AsType[*host.ConfigError](err)
		if !ok {
			t.Errorf("%s: got %v", fields, err)
			continue
		}
		testkit.Contains(t, broken.Problems[0].String(), "tools.yaml:3: ", want)
	}
}

func TestInputArrivesOnStdinWithTheDefaultsThatTheCommandUses(t *testing.T) {
	b := hosttest.Open(t,
		oneTool(`input_schema: {properties: {a: {default: x}, unused: {default: y}}}, command: [sh, -c, cat, "{{input.a}}"]`))
	if got, want := b.Want(host.OK, "t", "{\n\"big\": 9007199254740993\n}"), `{"big":9007199254740993,"a":"x"}`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("PRIVATE", "1")
	t.Setenv("GOOD", "2")
	t.Setenv("CI_TOKEN", "3")
	b := hosttest.Open(t, `
-- .basis/tools.json --
{"schema": 1, "pass_env": ["GO*"], "tools": {
  "env": {"description": "d", "command": ["env"], "env": {"TOKEN": "${CI_TOKEN}"}},
  "pwd": {"description": "d", "command": ["./bin/where"], "cwd": "sub"},
  "unset": {"description": "d", "command": ["env"], "env": {"TOKEN": "${NOT_SET}"}}}}
-- ../config/tools.yaml --
schema: 1
tools:
  mine: {description: d, command: [./bin/where, "${BASIS_FILE_DIR}"]}
-- bin/where --
#!/bin/sh
pwd
-- ../config/bin/where --
#!/bin/sh
echo "global, in $PWD, from ${1##*/}"
-- sub/file --
`)
	env := b.Want(host.OK, "env", "", "GOOD=2\n", "TOKEN=3\n", "BASIS_WORKDIR="+b.Dir+"\n", "HOME=", "PATH=")
	if strings.Count(env, "\n") != 5 {
		t.Errorf("more than was asked for:\n%s", env)
	}
	b.Want(host.OK, "pwd", "", b.Dir+"/sub\n")
	b.Want(host.Failed, "unset", "", "NOT_SET is not set")
	b.Want(host.OK, "mine", "", "global, in "+b.Dir+", from config")
}

func TestARelativePathEntryFindsNoProgram(t *testing.T) {
	b := hosttest.Open(t, oneTool(`command: [planted], env: {PATH: ".:"}`)+"-- planted --\n#!/bin/sh\n")
	t.Chdir(b.Dir)
	b.Want(host.Failed, "t", "", "not on PATH: put ./ before it")
}

func TestFailures(t *testing.T) {
	t.Setenv("SECRET", "hunter2-secret")
	t.Setenv("SHORTER", "hunter2")
	const files = "-- plain --\ntext\n-- crlf --\n#!/bin/sh\r\necho\r\n-- lost --\n#!/no/such/shell\n"
	for fields, want := range map[string]string{
		`command: [sh, -c, "echo out; echo err >&2; exit 3"]`:                     "exited with code 3\nstderr:\nerr\nstdout:\nout",
		`command: [sh, -c, "kill -9 $$"]`:                                         "signal 9",
		`command: [sleep, 60], timeout_ms: 50`:                                    "timed out after 50ms",
		`command: [no-such-program]`:                                              "cannot start no-such-program: it is not on PATH",
		`command: [go test]`:                                                      "its own place in the list",
		`command: [sh, -c, 'echo "$0 $1" >&2; false', "${SHORTER}", "${SECRET}"]`: "stderr:\n*** ***",
		`command: [./missing]`:                                                    "missing does not exist",
		`command: [./plain]`:                                                      "chmod +x",
		`command: [./crlf]`:                                                       "carriage return",
		`command: [./lost]`:                                                       `interpreter "/no/such/shell"`,
		`command: [pwd], cwd: nowhere`:                                            "working folder",
		`command: ["./${SECRET}/x"]`:                                              "***/x does not exist",
	} {
		hosttest.Open(t, oneTool(fields)+files).Want(host.Failed, "t", "", want)
	}
}

func TestOutputIsCutAtTheLimit(t *testing.T) {
	text := hosttest.Open(t, oneTool(`command: [sh, -c, "yes | head -c 8388708"]`)).Want(host.OK, "t", "")
	if got, want := text[8<<20:], "\n[output cut at 8 MiB; 100 more bytes were dropped]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALargeInputNeedNotBeRead(t *testing.T) {
	hosttest.Open(t, oneTool(`command: [echo, done]`)).Want(host.OK, "t", `{"s":"`+strings.Repeat("x", 1<<20)+`"}`, "done")
}

func TestNothingOutlivesTheCall(t *testing.T) {
	for _, script := range []string{"sleep 60 & echo $!", "sleep 60 >/dev/null 2>&1 & echo $!"} {
		testkit.Gone(t, hosttest.Open(t, oneTool(`command: [sh, -c, "`+script+`"]`)).Want(host.OK, "t", ""))
	}
}

func TestCautions(t *testing.T) {
	const schema = `input_schema: {required: [x], properties: {x: {type: string}}}, `
	for fields, want := range map[string]string{
		schema + `command: [echo, "{{input.x}}", "{{.Dir}}", "{{y}}"]`:   "",
		schema + `command: [sh, -c, "echo {{input.x}}"]`:                 "run the input as code",
		schema + `command: [echo, "{{x}}"]`:                              "did you mean {{input.x}}?",
		schema + `command: [echo, "${input.x}"]`:                         "did you mean {{input.x}}?",
		`command: [ls, "|", wc]`:                                         "there is no shell",
		`command: [sh, gaurd.sh]`:                                        "gaurd.sh does not exist",
		`command: [ls], cwd: nope`:                                       "working folder",
		`command: [ls], input_schema: {x: {type: string}}`:               `put it under "properties"`,
		`command: [ls], input_schema: {properties: {x: {maxlength: 2}}}`: `properties.x.maxlength is ignored; did you mean "maxLength"?`,
	} {
		report, err := hosttest.New(t, oneTool(fields)).Builder.Inspect()
		if got := fmt.Sprint(report.Warnings); err != nil || !strings.Contains(got, want) || (want == "") != (got == "[]") {
			t.Errorf("%s: got %s, %v; want %q", fields, got, err, want)
		}
	}
}
