package console_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
)

func logCall(t *testing.T, b *browser, c audit.Call) {
	w := audit.NewWriter(audit.Dir(b.service.DataDir), 0)
	defer w.Close()
	c.Decision, c.Outcome = "deny", "denied"
	must(t, w.Begin(c))
}

func TestARewriteOfAClippedInputShowsDigests(t *testing.T) {
	b := start(t, project, dev)
	input := func(end string) []byte { return []byte(`{"text":"` + strings.Repeat("x", 70<<10) + end + `"}`) }
	logCall(t, b, audit.Call{ID: "big", Time: time.Now(), Input: input("a"), FinalInput: input("b"), Ending: audit.Ending{
		Steps: []audit.Step{{By: "renamer", Decision: "modify", Input: input("b")}},
	}})
	b.get("/calls?call=big").is(200, "Its rewrite is too large to compare",
		fmt.Sprintf("sent: %x", sha256.Sum256(input("a"))), fmt.Sprintf("end: %x", sha256.Sum256(input("b"))))
}

func TestAStreamShowsAnOpenCallOnceItIsLogged(t *testing.T) {
	b := start(t, project, dev)
	next := b.stream("/calls?tool=another&call=late")
	testkit.Contains(t, next().html, "That call is not in the log")
	logCall(t, b, audit.Call{ID: "late", Time: time.Now().AddDate(0, 0, -3), Tool: "planted"})
	for e := next(); !strings.Contains(e.html, "planted"); e = next() {
		if e.name == "" {
			t.Fatal("the stream ended")
		}
	}
}

func TestTheChartCountsWhatTheFiltersChoose(t *testing.T) {
	b := start(t, project, dev)
	for tool, age := range map[string]time.Duration{"new": 0, "older": 3 * time.Hour, "oldest": 72 * time.Hour} {
		logCall(t, b, audit.Call{ID: tool, Time: time.Now().Add(-age), Tool: tool})
	}
	b.get("/calls").is(200, "2 calls 2 denied in the last 6 hours")
	b.get("/calls?tool=new").is(200, "1 call 1 denied in the last hour")
	b.get("/calls?outcome=ok").is(200, "0 calls 0 denied in the last 24 hours")
	b.get("/calls?outcome=denied&since=7d").is(200, "3 calls 3 denied from")
	b.get("/calls?until=2d").is(200, "oldest").lacks("row-older")
	b.get("/calls?since=0001-02-03&until=9999-01-01").is(200, "3 calls 3 denied")
	b.get("/calls?since=soon").is(400, "use a span such as")
	b.get("/calls?since=1d&until=2d").is(400, "earlier than since")
}

func TestAVisitorSeesNoReportAndNoMachines(t *testing.T) {
	b := start(t, project, playground)
	b.post("/visit").is(200)
	b.get("/calls").is(200).lacks("Machines")
	b.get("/report").is(403)
	b.get("/machines").is(403)
}
