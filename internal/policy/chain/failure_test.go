package chain_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// recorder is a tool that leaves its input in the file "ran", and returns a secret.
const recorder = `
-- .basis/tools.yaml --
schema: 1
tools:
  t:
    description: A tool.
    input_schema: {properties: {path: {type: string}}}
    command: [sh, -c, "tee -a ran; echo s3cret"]
`

// hooksFile is a hooks file of entries, each given as the inside of a YAML flow mapping.
func hooksFile(entries ...string) string {
	return "-- .basis/hooks.yaml --\nschema: 1\nhooks:\n  - {" + strings.Join(entries, "}\n  - {") + "}\n"
}

func script(name, body string) string { return "-- " + name + " --\n#!/bin/sh\n" + body + "\n" }

var misbehaviours = []struct {
	name, fields, script string
	want, words          string // what broke, and the hook's own words
}{
	{name: "exits 1", script: `echo '{"decision":"allow"}'; echo oops >&2; exit 1`, want: "exited with code 1", words: "oops"},
	{name: "is killed", script: `kill -9 $$`, want: "signal 9"},
	{name: "prints nothing", script: `true`, want: "printed nothing"},
	{name: "prints broken JSON", script: `echo '{bad'`, want: "one JSON object", words: "{bad"},
	{name: "greets first", script: `echo Welcome; echo '{"decision":"allow"}'`, want: "one JSON object", words: "Welcome"},
	{name: "answers twice", script: `echo '{"decision":"allow"}{"decision":"allow"}'`, want: "one JSON object"},
	{name: "prints null", script: `echo null`, want: "one JSON object"},
	{name: "says two things", script: `echo '{"decision":"deny","decision":"allow"}'`, want: `"decision" twice`},
	{name: "miscapitalises", script: `echo '{"Decision":"allow"}'`, want: `the decision ""`},
	{name: "invents a decision", script: `echo '{"decision":"failed"}'`, want: `the decision "failed"`},
	{name: "mistypes", script: `echo '{"decision":true}'`, want: "wrong type"},
	{name: "allows with a change", script: `echo '{"decision":"allow","output":"masked"}'`, want: "a change needs"},
	{name: "modifies nothing", script: `echo '{"decision":"modify"}'`, want: `"modify"`},
	{name: "replaces nothing", script: `echo '{"decision":"replace"}'`, want: `"replace"`},
	{name: "answers for the other event", want: "a call it must be", script: `grep -q pre_tool_use &&
		echo '{"decision":"replace","output":""}' || echo '{"decision":"modify","input":{}}'`},
	{name: "floods", script: `echo '{"decision":"allow"}'; head -c 9000000 /dev/zero | tr '\0' ' '`, want: "limit of 8 MiB"},
	{name: "stalls", fields: "timeout_ms: 100, command: [./hook]",
		script: `echo '{"decision":"allow"}'; sleep 60`, want: "timed out after 100ms"},
	{name: "does not exist", fields: "command: [./missing]", want: "does not exist"},
	{name: "needs an unset variable", fields: `command: [./hook], env: {A: "${NOT_SET}"}`, want: "NOT_SET is not set"},
}

func TestEveryMisbehaviourFollowsTheFailurePolicy(t *testing.T) {
	for _, m := range misbehaviours {
		open := func(t *testing.T, event, policy string) *hosttest.Bed {
			t.Parallel()
			fields := m.fields
			if fields == "" {
				fields = "timeout_ms: 60000, command: [./hook]"
			}
			entry := fmt.Sprintf("name: guard, event: %s, on_failure: %s, %s", event, policy, fields)
			return hosttest.Open(t, recorder+hooksFile(entry)+script("hook", m.script))
		}
		t.Run(m.name+"/before/deny", func(t *testing.T) {
			b := open(t, "pre_tool_use", "deny")
			_, err := b.Call(t.Context(), host.Request{Tool: "t"})
			if _, broke := errors.AsType[*host.GuardError](err); !broke || b.File("ran") != "" {
				t.Fatalf("got %v, and the tool left %q", err, b.File("ran"))
			}
			testkit.Contains(t, err.Error(), `hook "guard" failed`, m.want, m.words)
		})
		t.Run(m.name+"/after/deny", func(t *testing.T) {
			text := open(t, "post_tool_use", "deny").Want(host.Failed, "t", "", `hook "guard" failed`, m.want)
			if strings.Contains(text, "s3cret") {
				t.Errorf("the output got through: %s", text)
			}
		})
		for _, event := range []string{"pre_tool_use", "post_tool_use"} {
			t.Run(m.name+"/"+event+"/allow", func(t *testing.T) {
				b := open(t, event, "allow")
				b.Want(host.OK, "t", "", "s3cret")
				step := b.Audit()[0].Steps[0]
				testkit.Contains(t, step.Decision+": "+step.Reason, "failed: ", m.want)
				testkit.Contains(t, b.Logged(), "a hook failed")
			})
		}
	}
}

func TestAHookThatIgnoresTERMIsKilled(t *testing.T) {
	b := hosttest.Open(t, recorder+hooksFile("name: guard, timeout_ms: 1000, command: [./hook]")+
		script("hook", `trap '' TERM; sleep 60 & echo $! > pid; wait`))
	b.Want(host.Denied, "t", "", "timed out after 1s")
	testkit.Gone(t, b.File("pid"))
}

func TestAFailedRedactionDoesNotRepeatTheOutput(t *testing.T) {
	for _, body := range []string{"cat; echo", "cat >&2; exit 1"} {
		b := hosttest.Open(t, recorder+hooksFile("name: redact, event: post_tool_use, command: [./hook]")+script("hook", body))
		text := b.Want(host.Failed, "t", "", "withheld")
		if all := fmt.Sprint(text, b.Audit(), b.Logged()); strings.Contains(all, "s3cret") {
			t.Errorf("%s: the output got through: %s", body, all)
		}
	}
}

func TestAVariablesValueStaysOutOfMessages(t *testing.T) {
	t.Setenv("TOKEN", "hunter2-token")
	b := hosttest.Open(t, `
-- .basis/tools.yaml --
schema: 1
tools:
  t: {description: d, command: [/bin/echo, "--key=${TOKEN}"]}
`+hooksFile(`name: guard, command: [./hook, "${TOKEN}"]`)+script("hook", `cat > request; echo "bad token $1" >&2; exit 1`))
	b.Want(host.Denied, "t", "", "bad token ***")
	testkit.Contains(t, b.File("request"), `"commands":[["echo","--key=${TOKEN}"]]`)
}

func TestAHookWithoutConsentDeniesWhateverItsPolicy(t *testing.T) {
	for _, event := range []string{"pre_tool_use", "post_tool_use"} {
		b := hosttest.New(t, recorder+hooksFile("name: guard, on_failure: allow, command: [touch, started], event: "+event))
		b.Builder = b.Builder.WithGate(func(e host.Entry) error {
			if e.Kind == "hook" {
				return errors.New("no consent")
			}
			return nil
		})
		if b.Open().Want(host.Denied, "t", "", "no consent"); b.File("ran") != "" {
			t.Errorf("%s: the tool ran", event)
		}
	}
}

func TestConsentCoversTheScriptHoweverItIsNamed(t *testing.T) {
	for _, fields := range []string{
		`command: [./bin/guard]`,
		`command: [sh, guard], cwd: bin`,
		`command: [sh, -c, 'bin/guard >> log']`,
		`command: [sh, -c, '"$BASIS_WORKDIR/bin/guard"'], cwd: bin`,
		`command: [sh, -c, 'exec "${BASIS_WORKDIR}"/bin/guard']`,
		`command: [guard], env: {PATH: "${BASIS_WORKDIR}/bin"}`,
		`command: [checker, --script=bin/guard]`,
	} {
		b := hosttest.New(t, hooksFile("name: guard, "+fields)+script("bin/guard", "one")+"-- log --\n")
		digestAfter := func(edit string) string {
			testkit.Write(t, b.Dir, edit)
			report, err := b.Builder.Inspect()
			if err != nil {
				t.Fatal(err)
			}
			return report.Entries[0].Digest
		}
		if first := digestAfter(""); digestAfter("-- log --\na line\n") != first || digestAfter(script("bin/guard", "two")) == first {
			t.Errorf("%s: the digest must follow the script, and only that", fields)
		}
	}
}

func TestAFolderLinkThatLeadsNowhereIsNotAnAbsenceOfHooks(t *testing.T) {
	b := hosttest.New(t, recorder)
	if err := os.Symlink("moved", b.Dir+"/../config"); err != nil {
		t.Fatal(err)
	}
	_, err := b.Builder.Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), "a link to moved")
}
