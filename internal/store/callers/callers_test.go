package callers

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestTheServerTakesTheNoteOfItsOwnCall(t *testing.T) {
	child := exec.Command("sleep", "600")
	testkit.Must(t, child.Start())
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	// The test is the server, so its parent is the agent. These are hooks of that agent, of one that it has started, and of a stranger.
	ours, nested, stranger := os.Getpid(), child.Process.Pid, os.Getppid()
	type left struct {
		session, id, tool string
		hook              int
	}
	for name, c := range map[string]struct {
		notes    []left
		id, want string
		guessed  bool
	}{
		"another process's":  {notes: []left{{"a", "", "test", stranger}}},
		"another call's":     {notes: []left{{"a", "1", "test", ours}}, id: "2"},
		"by id":              {notes: []left{{"a", "1", "test", stranger}, {"b", "", "test", ours}}, id: "1", want: "a"},
		"one id twice":       {notes: []left{{"a", "1", "test", ours}, {"b", "1", "test", stranger}}, id: "1", want: "a"},
		"the nearer agent":   {notes: []left{{"a", "", "test", ours}, {"b", "", "test", nested}}, want: "a"},
		"by tool":            {notes: []left{{"a", "", "test", ours}, {"b", "", "lint", ours}}, want: "a"},
		"a respelt tool":     {notes: []left{{"a", "", "te_1f", ours}}, want: "a"},
		"declined, and then": {notes: []left{{"a", "", "test", ours}, {"b", "", "test", ours}}, want: "b", guessed: true},
		"one session twice":  {notes: []left{{"a", "", "test", ours}, {"a", "", "test", ours}}, want: "a"},
	} {
		n := Notes{t.TempDir()}
		for _, l := range c.notes {
			call := Call{"pi", l.id, "mcp__basisd__" + l.tool, []byte(`{"a": 1, "b": 2}`)}
			testkit.Must(t, n.Leave(call, Caller{Session: l.session}, l.hook))
		}
		if from, guessed := n.Take(Call{"pi", c.id, "test", []byte(`{"b":2,"a":1}`)}); from.Session != c.want || guessed != c.guessed {
			t.Errorf("%s: the session is %q, guessed: %v", name, from.Session, guessed)
		}
	}
}

func TestNotesAreEachTakenOnce(t *testing.T) {
	n := Notes{t.TempDir()}
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			call := Call{Agent: "claude", ID: fmt.Sprint(i), Tool: "test"}
			err := n.Leave(call, Caller{Session: call.ID}, os.Getpid())
			first, _ := n.Take(call)
			if second, _ := n.Take(call); err != nil || first.Session != call.ID || second.Session != "" {
				t.Errorf("call %d is from %q and then %q: %v", i, first.Session, second.Session, err)
			}
		})
	}
	calls.Wait()
}
