package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/google/go-cmp/cmp"
)

func TestVersion1IsUnchained(t *testing.T) {
	if v := (journal{t: t, dir: "testdata/v1"}).intact(); v.Chained > 0 || v.Unchained == 0 || v.Head.Day != "" {
		t.Errorf("%+v", v)
	}
}

// Users have logs like testdata/chained, so it must never be regenerated. It has each kind of line, a torn one, and one that was overtaken.
func TestAChainedLogKeepsVerifyingAndOpening(t *testing.T) {
	j := journal{t: t, dir: "testdata/chained"}
	head, err := audit.ParseHead("2026-02-01:1625:8d3401ed2fd98d2a04f4f490327b5445fd8d023909bacf3f8ec20ccd1a2c3b25")
	must(t, err)
	if diff := cmp.Diff(audit.Verification{Days: 2, Chained: 7, Torn: 1, Head: head}, j.intact(head)); diff != "" {
		t.Error(diff)
	}
	var got strings.Builder
	for _, c := range j.read().calls {
		fmt.Fprintf(&got, "%s\n", rawjson.Must(c))
	}
	if diff := cmp.Diff(testkit.Read("testdata/chained.want"), got.String()); diff != "" {
		t.Error(diff)
	}
}
