package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// What a caller sends must come back as one record, even after a line that a full disk tore.
func FuzzRecordSurvivesATornLine(f *testing.F) {
	f.Add("tool", `{"n":9007199254740993}`, uint16(0))
	f.Add("a\n{\"v\":1}", "not JSON\n", uint16(40))
	f.Add("t", `{"a":{"v":1,"id":"forged","time":"2030-01-01T00:00:00Z","decision":"allow","outcome":"ok"}}`, uint16(200))
	f.Add("t", `{"v":2}`, uint16(130))
	f.Fuzz(func(t *testing.T, name, input string, tear uint16) {
		dir, at := t.TempDir(), time.Now().UTC().Truncate(time.Second)
		path, w := filepath.Join(dir, at.Format(time.DateOnly)+extension), NewWriter(dir, 0)
		defer w.Close()
		write := func(id string) {
			if err := w.Begin(Call{ID: id, Time: at, Tool: name, Input: []byte(input), Decision: "deny",
				Ending: Ending{Outcome: "denied", Reason: input}}); err != nil {
				t.Fatal(err)
			}
		}
		write("torn")
		if line, _ := os.ReadFile(path); os.Truncate(path, int64(int(tear)%len(line))) != nil {
			t.Fatal("cannot tear the line")
		}
		write("whole")

		var calls []Call
		r := Reader{Dir: dir, Emit: func(c Call) error { calls = append(calls, c); return nil }}
		if err := r.ReadAll(); err != nil || len(calls) == 0 || len(calls) > 2 || len(calls) == 2 && calls[0].ID != "torn" {
			t.Fatalf("read %+v, %v", calls, err)
		}
		got := calls[len(calls)-1]
		if got.ID != "whole" || got.Decision != "deny" || utf8.ValidString(name) && len(name) <= maxText && got.Tool != name {
			t.Errorf("read %+v", got)
		}
		var newest []string
		for c := range Recent(dir, at) {
			newest = append(newest, c.ID)
		}
		if len(newest) != len(calls) || newest[0] != "whole" {
			t.Errorf("from the end, read %v", newest)
		}
		if want, _ := json.Marshal(json.RawMessage(input)); input != "" && got.InputSHA256 == "" {
			if kept, _ := json.Marshal(got.Input); string(kept) != string(want) || !strings.HasPrefix(string(kept), "{") {
				t.Errorf("the input is kept as %s, with no digest", kept)
			}
		}
	})
}
