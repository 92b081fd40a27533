package ship

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

func (r *rig) findings() (all []string) {
	for _, b := range r.batches {
		for _, f := range b.Findings {
			all = append(all, f.What)
		}
	}
	return all
}

func TestAFindingIsSentAndPrintedOnce(t *testing.T) {
	const short, rewritten = "bytes shorter than its head", "rewritten since it was shipped"
	cut := func(file string) error { return os.Truncate(file, int64(strings.Index(testkit.Read(file), "\n")+1)) }
	empty := func(file string) error { return os.Truncate(file, 0) }
	for name, c := range map[string]struct {
		shipped, headless bool
		edit              func(file string) error
		want              []string
	}{
		"cut":                     {false, false, cut, []string{short}},
		"shipped, cut":            {true, false, cut, []string{short, rewritten}},
		"cut, no head":            {false, true, cut, []string{"head file was removed"}},
		"removed":                 {false, false, os.Remove, []string{"was removed"}},
		"shipped, both removed":   {true, true, os.Remove, []string{"was removed"}},
		"shipped, empty, no head": {true, true, empty, []string{"emptied"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if r.write(0, 4, 1); c.shipped {
				r.ship(4)
			}
			if testkit.Must(t, c.edit(r.today())); c.headless {
				testkit.Must(t, os.Remove(strings.TrimSuffix(r.today(), "jsonl")+"head"))
			}
			r.answerWith(refuse(503, ""))
			_, _ = r.shipper().Once(t.Context())
			r.answerWith(nil)
			for range 3 {
				must(r.shipper().Once(t.Context()))
			}
			if len(r.findings()) != len(c.want) || strings.Count(r.said.String(), "\n") != len(c.want) {
				t.Fatalf("sent %q, and said %q", r.findings(), &r.said)
			}
			testkit.Contains(t, strings.Join(r.findings(), "\n"), c.want...)
			testkit.Contains(t, r.said.String(), c.want...)
		})
	}
}

func TestNoFindingWhileWritersAndRetentionWork(t *testing.T) {
	r, done := newRig(t), make(chan bool, 2)
	r.write(10, 1, 1)
	r.ship(1)
	testkit.Write(t, audit.Dir(r.dataDir), "-- retention --\n72h")
	for range cap(done) {
		go func() {
			for i := range 100 {
				r.write(i%2, 2, 5000)
			}
			done <- true
		}()
	}
	for more := true; more; {
		more = len(done) < cap(done)
		must(r.shipper().Once(t.Context()))
	}
	if r.said.Len() > 0 || r.findings() != nil {
		t.Error(&r.said)
	}
}

func TestAFindingOnTheWire(t *testing.T) {
	b := sample()
	b.Findings = []Finding{{"2026-01-31", "a\n" + strings.Repeat("é", 1000)}}
	if r := request(b).ResourceLogs[0].ScopeLogs[0].LogRecords[0]; r.EventName != "basisd.log.finding" || r.SeverityText != "WARN" {
		t.Error(r)
	}
	got := must(Decode(Protobuf, must(Encode(b))))[0].Findings[0]
	if got.Day != "2026-01-31" || !strings.HasPrefix(got.What, `a\né`) || utf8.RuneCountInString(got.What) != maxFinding {
		t.Error(got)
	}
	b.Findings[0].Day = "../x"
	if _, err := Decode(Protobuf, must(Encode(b))); err == nil {
		t.Error("took a day that is no date")
	}
}
