package trail

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/store/audit"
)

// The reader of the files is the other way to the same calls.
func TestTheIndexAgreesWithTheReader(t *testing.T) {
	s, random := open(t), rand.New(rand.NewPCG(1, 2))
	var later []func() error
	for i := range 400 { // over three days, with calls that wait, overlap, never end, never run, or are an agent's own
		at := noon.AddDate(0, 0, i/140-2).Add(time.Duration(i))
		e := audit.Entry{Call: audit.Call{ID: fmt.Sprintf("c%03d", i), Time: at, Decision: "allow"}}
		switch i % 6 {
		case 0:
			e.Decision, e.Outcome = "deny", "denied"
		case 1:
			e.Decision, e.Outcome, e.Ref = "ask", "delegated", "ref"+e.ID
			later = append(later, func() error { return s.own.Report(nil, e.Ref, []audit.Report{{Refused: true}, {Ran: "ok"}}[i%4/2]) })
		case 2:
			waiting := e
			waiting.Decision, waiting.Waiting = "ask", true
			if s.own.add(waiting); i%12 == 2 {
				continue
			}
			fallthrough
		default:
			later = append(later, func() error { return s.own.End(e.ID, e.Time, audit.Ending{Outcome: "ok", OutputBytes: i}) })
		}
		s.own.add(e)
		for len(later) > 3 && random.IntN(2) == 0 {
			k := random.IntN(len(later))
			must(t, later[k]())
			later = slices.Delete(later, k, k+1)
		}
		if random.IntN(20) == 0 {
			s.update()
		}
	}
	var want []audit.Call
	must(t, (&audit.Reader{Dir: s.own.dir, Emit: func(c audit.Call) error { want = append(want, c); return nil }}).ReadAll())
	slices.SortFunc(want, func(a, b audit.Call) int { return strings.Compare(b.ID, a.ID) })
	if len(want) != 400 {
		t.Fatalf("the reader has %d calls", len(want))
	}
	for _, when := range []string{"as it grew", "made again"} {
		if diff := cmp.Diff(want, s.find(acme, Query{})); diff != "" {
			t.Errorf("%s: %s", when, diff)
		}
		if must(t, s.Reset(t.Context(), "acme")); s.count("calls") != 0 {
			t.Error("Reset left calls")
		}
	}
}

func TestFilters(t *testing.T) {
	s := open(t)
	step := func(by, event, decision string) []audit.Step {
		return []audit.Step{{By: by, Event: event, Decision: decision}}
	}
	for _, c := range []audit.Call{
		{ID: "quote", Agent: "claude", Tool: "Bash", Session: "0123456789abcdef",
			Input: []byte(`{"command":"git commit -m \"first\nline\""}`)},
		{ID: "mention", Agent: "codex", Tool: "read_file", Input: []byte(`{"path":"claude.md","limit":1234}`), Workspace: "/src/shop"},
		{ID: "rewritten", Input: []byte(`{"to":"prod"}`), FinalInput: []byte(`{"to":"staging"}`), Ending: audit.Ending{
			Steps: step("stager", "pre_tool_use", "modify"),
		}},
		{ID: "hidden", Decision: "allow", Ending: audit.Ending{
			Outcome: "error", DecidedBy: "leak", Steps: step("leak", "post_tool_use", "deny"),
		}},
		{ID: "approved", Approval: &audit.Approval{Answer: audit.Yes, By: audit.ByPerson, User: "root"}, Ending: audit.Ending{
			Steps: step("quiet", "pre_tool_use", "allow"),
		}},
		{ID: "scripts", Input: []byte(`{"text":"Größe 删除文件 a\u0000b"}`)},
	} {
		s.own.add(audit.Entry{Call: c})
	}
	is := Query{}.With
	for _, c := range []struct {
		Query
		want string
	}{
		{is("agent", "claude"), "quote"},
		{is("tool", "bash"), "quote"},
		{is("tool", "read"), ""},
		{is("session", "0123456789abcdef"), "quote"},
		{is("outcome", "withheld"), "hidden"},
		{is("outcome", "error").With("rule", "leak"), "hidden"},
		{is("rule", "stager"), "rewritten"},
		{is("rule", "quiet"), ""},
		{is("answer", "yes").With("by", "person").With("approver", "root"), "approved"},
		{is("user", audit.User()).With("id", "mention"), "mention"},
		{is("agent", `x" OR "y' | z:*`), ""},
		{Query{Words: "claude"}, "mention quote"},
		{Query{Words: "COMMIT git"}, "quote"},
		{Query{Words: `-m "first`}, "quote"},
		{Query{Words: "line"}, "quote"},
		{Query{Words: "git staging"}, ""},
		{Query{Words: "staging"}, "rewritten"},
		{Query{Words: "01234567"}, "quote"},
		{Query{Words: "shop 1234 read_file"}, "mention"},
		{Query{Words: "größe 文件"}, "scripts"},
		{Query{Words: `"`}, ""},
		{Query{Since: noon.Add(2 * time.Second), Until: noon.Add(4 * time.Second)}, "rewritten mention"},
	} {
		var got []string
		for _, call := range s.find(acme, c.Query) {
			got = append(got, call.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v finds %q, want %q", c.Query, got, c.want)
		}
	}
	for want, scopes := range [][]Scope{
		{{Tenant: "other", Origins: acme.Origins}, {Tenant: "acme", Origins: []Origin{Home}}, {"acme", acme.Origins, []string{}}},
		{{"acme", acme.Origins, []string{"none", "0123456789abcdef"}}},
	} {
		for _, scope := range scopes {
			if got := s.find(scope, Query{}); len(got) != want {
				t.Errorf("%+v sees %d calls, want %d", scope, len(got), want)
			}
		}
	}
	if _, _, err := s.Calls(t.Context(), acme, Query{}, "-1", 1); !errors.Is(err, ErrCursor) {
		t.Errorf("a made-up cursor gave %v", err)
	}
}

func TestCallsAtOneInstantAreAllKeptAndCounted(t *testing.T) {
	s := open(t)
	for i := range 2 * batchLines {
		s.own.add(audit.Entry{Call: audit.Call{ID: fmt.Sprint(i), Time: noon.Add(time.Duration(i%2) * time.Hour)}})
	}
	s.update()
	counts, err := s.Counts(t.Context(), acme, Query{Since: noon}, time.Minute)
	if want := map[int]int{0: batchLines, 60: batchLines}; err != nil || !maps.Equal(counts, want) {
		t.Errorf("got %v, %v", counts, err)
	}
}

func TestTheIndexFollowsItsFiles(t *testing.T) {
	s := open(t)
	s.own.deny("a", "b", "c")
	s.expect("a:denied b:denied c:denied")
	s.own.edit(func(lines []string) []string { return lines[1:] })
	s.expect("b:denied c:denied")
	s.own.edit(func(lines []string) []string { return lines[1:] })
	s.own.deny("d", "e") // so that the file is longer than it was
	s.expect("c:denied d:denied e:denied")
	s.own.edit(func(lines []string) []string { return append(lines, `{"v":2,"id":"x"}`+"\n", `{"v":1,"id":"torn`) })
	s.own.deny("f")
	if s.expect("c:denied d:denied e:denied f:denied"); s.update().Newer != 1 {
		t.Errorf("got %+v, want one newer record", s.update())
	}
	must(t, os.RemoveAll(s.own.dir))
	if s.expect(""); s.count("calls")+s.count("call_cursors") != 0 {
		t.Error("a deleted log has left rows")
	}
}

func TestForgettingThatWasCutShortGoesOn(t *testing.T) {
	s := open(t)
	for i := range batchLines + 1 {
		s.own.deny(fmt.Sprint(i))
	}
	s.update()
	must(t, os.RemoveAll(s.own.dir))
	if err := s.forgetDay(t.Context(), "acme", "audit", firstDay, noon); !errors.Is(err, errOutOfTime) || s.count("calls") != 1 {
		t.Fatalf("got %v, with %d calls left", err, s.count("calls"))
	}
	s.expect("")
}

func TestAnUpdateThatIsOutOfTimeSaysSo(t *testing.T) {
	s := open(t)
	s.own.deny("a")
	if p, err := s.Update(t.Context(), "acme", []Log{{s.own.dir, Sessions}}, time.Now().Add(-time.Second)); !p.Behind || err != nil {
		t.Errorf("got %+v, %v", p, err)
	}
	if s.update().Behind {
		t.Error("it is still behind")
	}
}

func TestSeveralProcessesIndexEachCallOnce(t *testing.T) {
	s := open(t)
	for i := range 2 * batchLines {
		s.own.run(fmt.Sprint(i))
	}
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if _, err := New(s.db, s.dataDir).Update(t.Context(), "acme", []Log{{s.own.dir, Sessions}}, time.Time{}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	page, _, err := s.Calls(t.Context(), acme, Query{}.With("outcome", "ok"), "", 3*batchLines)
	if must(t, err); len(page) != 2*batchLines || slices.ContainsFunc(page, func(c audit.Call) bool { return len(c.Steps) != 1 }) {
		t.Errorf("%d calls, or one with a step twice", len(page))
	}
}

func TestSummary(t *testing.T) {
	s := open(t)
	add := func(agent, policy, decision string, approval *audit.Approval, steps ...audit.Step) {
		rules := map[string][]string{"old": {"retired", "push"}, "new": {"push", "watch", "idle", "script"}}[policy]
		c := audit.Call{ID: fmt.Sprint(s.own.clock), Agent: agent, PolicyDigest: policy, Decision: decision, Approval: approval}
		c.Steps, c.Outcome = steps, map[string]string{"allow": "ok"}[decision]
		s.own.add(audit.Entry{Call: c, Rules: rules})
	}
	pre := func(by, decision string) audit.Step {
		return audit.Step{By: by, Event: "pre_tool_use", Decision: decision, Monitor: by == "watch"}
	}
	yes := &audit.Approval{Answer: audit.Yes, By: audit.ByFlag}
	add("claude", "old", "", nil, pre("push", "deny"))
	add("claude", "new", "", nil, pre("push", "deny"))
	add("claude", "new", "allow", yes, pre("push", "ask"), audit.Step{By: "approver", Event: "approval", Decision: "allow"})
	add("codex", "new", "allow", nil, pre("watch", "deny"), pre("script", "allow"))
	s.update()
	got, err := s.Summary(t.Context(), acme, Query{})
	must(t, err)
	if diff := cmp.Diff(audit.Summary{
		Calls: 4, Denied: 2, NeverFired: []string{"idle", "script"},
		Agents:    []audit.AgentCount{{Agent: "claude", Calls: 3, Denied: 2}, {Agent: "codex", Calls: 1}},
		Rules:     []audit.RuleCount{{Rule: "push", Decision: "deny", Calls: 2}, {Rule: "push", Decision: "ask", Calls: 1}},
		Monitored: []audit.RuleCount{{Rule: "watch", Decision: "deny", Calls: 1}},
		Approvals: []audit.ApprovalCount{{Approval: *yes, Calls: 1}},
	}, got); diff != "" {
		t.Error(diff)
	}
}
