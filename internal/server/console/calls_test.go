package console_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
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

func TestAStreamSearchesTheOldLogOnce(t *testing.T) {
	b := start(t, project, dev)
	next := b.stream("/calls?tool=shown&call=callSearch")
	next()
	after := func(c audit.Call, text string) string {
		logCall(t, b, c)
		for {
			if e := next(); e.name == "" {
				t.Fatal("the stream ended")
			} else if strings.Contains(e.html, text) {
				return e.html
			}
		}
	}
	logCall(t, b, audit.Call{ID: "callSearch", Time: time.Now().AddDate(0, 0, -3), Tool: "planted"}) // only a second search would find it
	if page := after(audit.Call{ID: "next", Time: time.Now(), Tool: "shown"}, "row-next"); strings.Contains(page, "planted") {
		t.Error("the old log was searched again")
	}
	after(audit.Call{ID: "callSearch", Time: time.Now().Add(-5 * time.Minute), Tool: "approved_late"}, "approved_late")
}
