package audit_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

const processes, callsEach = 4, 25

// writeMany waits for its stdin to close, and then writes lines that are longer than any buffer.
func writeMany() {
	w := audit.NewWriter(os.Args[1], retention)
	_, _ = io.Copy(io.Discard, os.Stdin)
	var wg sync.WaitGroup
	for i := range callsEach {
		wg.Go(func() {
			c := allowed(fmt.Sprint(os.Getpid(), "-", i), now)
			c.Input = fmt.Appendf(nil, `{"text":%q}`, strings.Repeat("x", 10_000))
			if w.Begin(c) != nil || w.End(c.ID, now, audit.Ending{Outcome: "ok"}) != nil {
				panic("a write failed")
			}
		})
	}
	wg.Wait()
}

func TestManyProcessesWriteWholeLines(t *testing.T) {
	j := newJournal(t)
	gate, open, err := os.Pipe()
	must(t, err)
	defer gate.Close()
	var writers []*exec.Cmd
	for range processes {
		argv := testkit.Command("write-many", j.dir)
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stderr = gate, os.Stderr
		must(t, cmd.Start())
		writers = append(writers, cmd)
	}
	must(t, open.Close())
	for _, cmd := range writers {
		must(t, cmd.Wait())
	}

	r, ended := j.read(), map[string]bool{}
	for _, c := range r.calls {
		if c.Outcome == "ok" {
			ended[c.ID] = true
		}
	}
	if len(ended) != processes*callsEach || r.Damaged > 0 {
		t.Errorf("%d whole calls and %d damaged lines, want %d and none", len(ended), r.Damaged, processes*callsEach)
	}
}

func TestOnlyTheUserCanReadTheLog(t *testing.T) {
	j := newJournal(t)
	j.begin("a")
	for path, want := range map[string]os.FileMode{j.file(): 0o600, j.dir: 0o700, filepath.Dir(j.dir): 0o700} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
		}
	}
}

func sized(n int) string { return `{"a":"` + strings.Repeat("x", n-len(`{"a":""}`)) + `"}` }

func (j journal) roundTrip(input string) audit.Call {
	c := allowed("a", now)
	c.Input, c.FinalInput = []byte(input), []byte(input)
	must(j.t, j.w.Begin(c))
	r := j.read()
	if len(r.calls) != 1 || r.Damaged > 0 || !utf8.ValidString(testkit.Read(j.file())) {
		j.t.Fatalf("the log is not one line of JSON: %.200q", testkit.Read(j.file()))
	}
	return r.calls[0]
}

func TestAnInputKeepsItsBytes(t *testing.T) {
	for input, want := range map[string]string{
		`{"z":9007199254740993,"a":1.10,"s":"<&>"}`: `{"z":9007199254740993,"a":1.10,"s":"<&>"}`,
		"{\n  \"a\": 1\n}\n":                        `{"a":1}`,
		sized(64 << 10):                             sized(64 << 10),
	} {
		if c := newJournal(t).roundTrip(input); string(c.Input) != want || c.InputSHA256 != "" {
			t.Errorf("%.50s was kept as %.50s, with the digest %q", input, c.Input, c.InputSHA256)
		}
	}
}

func TestAnAwkwardInputIsKeptByItsStartAndDigest(t *testing.T) {
	for name, input := range map[string]string{
		"too long":      sized(64<<10 + 1),
		"not JSON":      "{\"a\":\nbad",
		"not an object": `[1, 2, 3]`,
		"not UTF-8":     "{\"a\":\"caf\xe9\"}",
		"too deep":      `{"a":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newJournal(t).roundTrip(input)
			var start string
			if must(t, json.Unmarshal(c.Input, &start)); !strings.HasPrefix(start, input[:5]) || len(start) > 5000 {
				t.Errorf("kept %d bytes: %.50q", len(start), start)
			}
			if want := fmt.Sprintf("%x", sha256.Sum256([]byte(input))); c.InputSHA256 != want || c.FinalInputSHA256 != want {
				t.Errorf("the digests are %q and %q, want %q", c.InputSHA256, c.FinalInputSHA256, want)
			}
		})
	}
}

func TestCallersAndHooksCannotFloodTheLog(t *testing.T) {
	j, flood := newJournal(t), strings.Repeat("世", 100_000)
	c := allowed("a", now)
	c.Tool, c.Agent, c.Session = flood, flood, flood
	c.Ending = audit.Ending{Reason: flood, Steps: []audit.Step{{Reason: flood, Input: []byte(sized(300_000))}}}
	must(t, j.w.Begin(c))
	must(t, j.w.End("a", now, audit.Ending{Outcome: "ok", Reason: flood}))
	if text := testkit.Read(j.file()); len(text) > 32<<10 || strings.Contains(text, `\ufffd`) {
		t.Errorf("the log has %d bytes, or half a character", len(text))
	}
	j.read().expect(t, "a:ok")
}

func TestOldDaysAreDeletedAndNothingElse(t *testing.T) {
	j := newJournal(t)
	testkit.Write(t, j.dir, "-- 0-notes.jsonl --\nmine")
	j.call("expired", now.Add(-32*day))
	j.call("kept", now.Add(-28*day))
	j.call("today", now)
	j.read().expect(t, "kept:ok today:ok")
	testkit.Contains(t, testkit.Read(j.dir, "0-notes.jsonl"), "mine")
}

func TestADeletedLogIsStartedAgain(t *testing.T) {
	j := newJournal(t)
	j.call("before", now)
	must(t, os.RemoveAll(j.dir))
	j.call("after", now)
	j.read().expect(t, "after:ok")
}

func TestAWriterRecoversOnceItsFolderCanBeMade(t *testing.T) {
	j := newJournal(t)
	obstacle := filepath.Dir(j.dir)
	must(t, os.WriteFile(obstacle, nil, 0o600))
	if err := j.w.Begin(allowed("lost", time.Now())); err == nil {
		t.Error("Begin reported a record that it cannot have written")
	}
	must(t, os.Remove(obstacle))
	j.call("a", now)
	j.read().expect(t, "a:ok")
}
