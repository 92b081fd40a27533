package audit_test

import (
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
)

func TestANoToACodeIsNoSecondCall(t *testing.T) {
	asked := audit.Call{Ending: audit.Ending{Outcome: "denied"}}
	no := asked
	no.Steps, no.Approval = []audit.Step{{Event: audit.Refusal, Decision: "deny"}}, &audit.Approval{Answer: audit.No}
	var tally audit.Tally
	tally.Add(asked.Facts(), 1, now)
	tally.Add(no.Facts(), 1, now)
	if s := tally.Summary(nil); s.Calls != 1 || s.Denied != 1 || len(s.Approvals) != 1 {
		t.Errorf("%+v", s)
	}
}
