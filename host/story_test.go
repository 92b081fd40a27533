package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/sandbox"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
)

const asksOnce = `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: doubt, tools: [write_file], when: "true", decision: ask, remember: session}
  - {name: lock, when: '"locked" in writes'}
  - {name: mask, redact: true, patterns: ['--pass \w+']}
`

// logLines returns the log as it is on disk.
func logLines(t *testing.T, b *hosttest.Bed) (records []*audit.Record) {
	files, _ := filepath.Glob(audit.Dir(b.Data) + "/*.jsonl")
	for _, file := range files {
		text, err := os.ReadFile(file)
		testkit.Must(t, err)
		for line := range strings.Lines(string(text)) {
			records = append(records, audit.Decode([]byte(line)))
		}
	}
	return records
}

func writeAs(t *testing.T, b *hosttest.Bed, path string, approver host.Approver) error {
	input := `{"path": "` + path + `", "content": "--pass swordfish"}`
	_, err := b.Call(t.Context(), host.Request{Tool: "write_file", Input: []byte(input), Session: "s", Approver: approver})
	return err
}

func answering(yes bool, err error, user string) host.Approver {
	return func(ctx context.Context, _ host.Approval) (bool, error) {
		if user != "" {
			host.AnsweredBy(ctx, user)
		}
		return yes, err
	}
}

func TestTheRecordSaysWhoAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		approver host.Approver
		want     *audit.Approval
		waits    bool
	}{
		"nobody":       {nil, nil, false},
		"always":       {host.StandingAnswer(true), &audit.Approval{Answer: "yes", By: "flag"}, false},
		"never":        {host.StandingAnswer(false), &audit.Approval{Answer: "no", By: "flag"}, false},
		"an embedder":  {answering(true, nil, ""), &audit.Approval{Answer: "yes", By: "person"}, true},
		"a named no":   {answering(false, nil, "ada"), &audit.Approval{Answer: "no", By: "person", User: "ada"}, true},
		"a broken yes": {answering(true, errors.New("lost"), "ada"), nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := hosttest.Open(t, asksOnce)
			_ = writeAs(t, b, "a", c.approver)
			calls := b.Audit()
			if diff := cmp.Diff(c.want, calls[0].Approval); diff != "" || len(calls) != 1 {
				t.Errorf("%d calls: %s", len(calls), diff)
			}
			if logLines(t, b)[0].Waiting != c.waits {
				t.Errorf("it has a record of its wait: %t", !c.waits)
			}
		})
	}
}

func TestARememberedYesIsRecordedOnlyIfItLetTheCallPass(t *testing.T) {
	b := hosttest.Open(t, asksOnce)
	testkit.Must(t, writeAs(t, b, "a", answering(true, nil, "")), writeAs(t, b, "b", nil))
	_ = writeAs(t, b, "locked", nil)
	b.Want(host.OK, "list_files", "{}")
	var got []*audit.Approval
	for _, c := range b.Audit() {
		got = append(got, c.Approval)
	}
	if diff := cmp.Diff([]*audit.Approval{{Answer: "yes", By: "person"}, {Answer: "yes", By: "remembered"}, nil, nil}, got); diff != "" {
		t.Error(diff)
	}
}

func TestACallHasItsRecordWhileItWaits(t *testing.T) {
	b := hosttest.Open(t, asksOnce)
	var during []audit.Call
	testkit.Must(t, writeAs(t, b, "a", func(context.Context, host.Approval) (bool, error) {
		during = b.Audit()
		return true, nil
	}))
	after := b.Audit()
	if len(during) != 1 || len(after) != 1 || during[0].ID != after[0].ID || after[0].Outcome != "ok" {
		t.Fatalf("during the wait: %+v\nafter it: %+v", during, after)
	}
	if c := during[0]; c.Decision != "ask" || c.Outcome != audit.Running || c.DecidedBy != "doubt" || c.Approval != nil ||
		c.Action == nil || !c.Masked || strings.Contains(string(c.Input), "swordfish") {
		t.Errorf("during the wait: %+v", c)
	}
}

func TestNobodyIsAskedAboutACallThatCannotBeRecorded(t *testing.T) {
	b := hosttest.Open(t, asksOnce)
	testkit.Must(t, os.MkdirAll(b.Data, 0o700), os.WriteFile(audit.Dir(b.Data), nil, 0o600))
	err := writeAs(t, b, "a", func(context.Context, host.Approval) (bool, error) {
		t.Error("someone was asked")
		return true, nil
	})
	if !errors.Is(err, host.ErrDenied) || !strings.Contains(err.Error(), "the audit log cannot be written") || b.File("a") != "" {
		t.Errorf("got %v", err)
	}
}

func TestTheRecordHasTheActionOfTheFinalInput(t *testing.T) {
	b := hosttest.Open(t, `
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: move, tools: [write_file], timeout_ms: 60000, command: [echo, '{"decision": "modify", "input": {"path": "new", "content": ""}}']}
  - {name: mask, redact: true, patterns: ['--pass \w+']}
`)
	b.Want(host.OK, "write_file", `{"path": "old", "content": ""}`)
	b.Want(host.OK, "execute", `{"argv": ["sh", "-c", "echo hello --pass swordfish"]}`)
	b.Want(host.Invalid, "write_file", `{}`)
	b.Want(host.Unknown, "nothing", `{}`)
	calls := b.Audit()
	var written, run hooks.Action
	testkit.Must(t, json.Unmarshal(calls[0].Action, &written), json.Unmarshal(calls[1].Action, &run))
	if written.Kind != "write" || !slices.Equal(written.Writes, []string{"new"}) || calls[2].Action != nil || calls[3].Action != nil {
		t.Errorf("the actions are %s, %s and %s", calls[0].Action, calls[2].Action, calls[3].Action)
	}
	// The pattern fits neither of the words that the shell makes of it.
	if want := []string{"echo", "hello", "[redacted:word]", "[redacted:word]"}; !slices.Equal(run.Commands[len(run.Commands)-1], want) {
		t.Errorf("the action is %s", calls[1].Action)
	}
}

func TestATenantsLogHasNoActionOfAnOperatorsTool(t *testing.T) {
	c := newCopy(t, sandbox.None, `
-- .basis/tools.yaml --
{schema: 1, tools: {own: {description: d, command: [cat, "${BASIS_FILE_DIR}/notes"]}}}
`)
	testkit.Write(t, c.Top, "-- config/tools.yaml --\n{schema: 1, tools: {theirs: {description: d, command: [echo, swordfish]}}}")
	c.open()
	c.Try("theirs", "{}")
	c.Try("own", "{}")
	c.Want(host.OK, "read_file", `{"path": "README"}`)
	calls := c.Audit()
	if calls[0].Outcome == "unknown" || calls[0].Action != nil || strings.Contains(string(calls[1].Action), c.Snapshot) {
		t.Errorf("%s: %s; its own: %s", calls[0].Outcome, calls[0].Action, calls[1].Action)
	}
	testkit.Contains(t, string(calls[1].Action)+string(calls[2].Action), `"reads":[".basis/notes"]`, `"reads":["README"]`)
}

func TestAPolicysFirstRecordNamesItsRules(t *testing.T) {
	b := hosttest.Open(t, asksOnce+"  - {name: vcs, pack: git, except: [clean]}\n")
	b.Want(host.Denied, "execute", `{"argv": ["git", "reset", "--hard"]}`)
	b.Want(host.Denied, "execute", `{"argv": ["git", "reset", "--hard"]}`)
	lines := logLines(t, b)
	for name, want := range map[string]bool{"doubt": true, "mask": false, lines[0].DecidedBy: true, "vcs": false, "vcs/clean": false} {
		if slices.Contains(lines[0].Rules, name) != want {
			t.Errorf("%q is listed: %t, in %q", name, !want, lines[0].Rules)
		}
	}
	if lines[1].Rules != nil && lines[1].Time.Day() == lines[0].Time.Day() {
		t.Error("they are listed twice")
	}
}
