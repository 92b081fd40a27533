package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

const killRepo = `
-- .basis/tools.json --
{"schema": 1, "tools": {"mark": {"description": "Marks.", "input_schema": {"type": "object"}, "command": ["tee", "-a", "marks"]}}}
`

func TestKillingAnMCPServerLosesNoRecord(t *testing.T) {
	t.Parallel()
	m, r := testkit.NewMachine(t, killRepo), random(t)
	var answered []string
	kills := length(8, 200)
	for round := range kills {
		cmd := m.Command("mcp")
		in, err := cmd.StdinPipe()
		must(t, err)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		answers, sent := bufio.NewScanner(out), 0
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
			`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
		answers.Scan()
		fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		send := func() {
			sent++
			word := fmt.Sprint(round, "-", sent)
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":"mark","arguments":%s}}`+"\n",
				word, markInput(word))
		}
		for range 8 {
			send()
		}
		// Counted in answers, so that a busy machine gets as far as an idle one.
		left, delay := 1+r.IntN(30), time.Duration(r.IntN(3000))*time.Microsecond
		for answers.Scan() {
			if word := jsonField(answers.Text(), "id"); word != "" {
				testkit.Contains(t, answers.Text(), `{\"word\":\"`+word)
				answered = append(answered, markInput(word))
			}
			if left--; left == 0 {
				time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
			}
			send()
		}
		if err := cmd.Wait(); left > 0 {
			t.Fatalf("the server ended by itself: %v", err)
		}
	}
	marks := testkit.Read(m.Dir, "marks")
	testkit.Contains(t, marks, answered...)
	outcomes := checkMarksAreLogged(t, marks, m.Log())
	t.Logf("%d kills, %d answers, %d marks; logged: %v", kills, len(answered), strings.Count(marks, "\n"), outcomes)
	if outcomes["ok"] < len(answered) || outcomes["interrupted"] == 0 || len(outcomes) != 2 {
		t.Error("each answer should be logged as ok, and the calls that were cut off as interrupted")
	}
}

const killSessions = "/v1/tenants/acme/sessions"

// killLedger is all that a server has acknowledged.
type killLedger struct {
	mu       sync.Mutex
	sessions map[string]map[string]bool // by path: the run ids and the events
	deleted  []string
	count    int
	due      int // the count at which to call kill
	kill     func()
}

func (l *killLedger) note(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	if l.count++; l.count == l.due {
		l.kill()
	}
}

// work makes sessions, talks in them and deletes some, until the server has gone.
func (l *killLedger) work(s dataServer, source, name string, r *rand.Rand) {
	ask := func(want int, method, path, body string) (string, bool) {
		status, text := s.ask(method, path, body)
		if status != want && status != 0 {
			s.t.Errorf("%s %s: %d %s", method, path, status, text)
			_ = s.Process.Kill()
		}
		return text, status == want
	}
	for n := 0; ; n++ {
		made, ok := ask(201, "POST", killSessions, fmt.Sprintf(`{"workspace": %q}`, source))
		if !ok {
			return
		}
		session, facts := killSessions+"/"+jsonField(made, "session_id"), map[string]bool{}
		l.note(func() { l.sessions[session] = facts })
		for turn := range r.IntN(3) {
			accepted, ok := ask(202, "POST", session+"/messages", fmt.Sprintf(`{"text": "%s-%d-%d"}`, name, n, turn))
			if !ok {
				return
			}
			run := jsonField(accepted, "run_id")
			l.note(func() { facts[run] = true })
			if !s.follow(session, run, func(event string) { l.note(func() { facts[event] = true }) }) {
				return
			}
		}
		if r.IntN(4) == 0 {
			l.note(func() { delete(l.sessions, session) }) // from here it may be either
			if _, ok := ask(204, "DELETE", session, ""); ok {
				l.note(func() { l.deleted = append(l.deleted, session) })
			}
		}
	}
}

func (l *killLedger) check(t *testing.T, s dataServer) (facts int) {
	for session, acknowledged := range l.sessions {
		events := s.expect(200, "GET", session+"/events", "")
		for fact := range acknowledged {
			testkit.Contains(t, events, fact)
		}
		var stored struct{ Events []struct{ Seq int } }
		must(t, json.Unmarshal([]byte(events), &stored))
		if n := len(stored.Events); n > 0 && stored.Events[n-1].Seq != n ||
			strings.Count(events, `"run_started"`) != strings.Count(events, `"run_finished"`) {
			t.Errorf("there is a gap, or a run with no end, in:\n%s", events)
		}
		facts += len(acknowledged)
	}
	for _, session := range l.deleted {
		s.expect(404, "GET", session, "")
	}
	return facts
}

func TestKillingAServerLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	data, r := t.TempDir(), random(t)
	m := testkit.NewMachine(t, killRepo, append(startMarkingModel(t), "BASIS_DATA_DIR="+data)...)
	key, err := m.Command("tenants", "create", "acme", "--root", m.Dir, "--max-sessions", "100000").Output()
	must(t, err)
	start := func() dataServer {
		return startDataServer(t, m.Command(append([]string{"serve"}, dataServerFlags...)...), strings.TrimSpace(string(key)))
	}
	l, kills := &killLedger{sessions: map[string]map[string]bool{}}, length(6, 50)
	s, facts, resumed := start(), 0, 0
	for round := range kills {
		delay, process := time.Duration(r.IntN(5000))*time.Microsecond, s.Process
		l.due, l.kill = l.count+5+r.IntN(60), func() { time.AfterFunc(delay, func() { _ = process.Kill() }) }
		var clients sync.WaitGroup
		for client := range 4 {
			own := rand.New(rand.NewPCG(r.Uint64(), 0))
			clients.Go(func() { l.work(s, m.Dir, fmt.Sprint(round, "-", client), own) })
		}
		clients.Wait()
		s.kill()
		s = start()
		facts = l.check(t, s)
		// Taking up a run that was cut off must not repeat its call.
		for session := range l.sessions {
			if jsonField(s.expect(200, "GET", session, ""), "status") == "interrupted" {
				s.converse(session, fmt.Sprint("after-", resumed))
				resumed++
			}
		}
	}
	log, err := m.Command("log", "--json", "--tenant", "acme").Output()
	must(t, err)
	var marks, standing strings.Builder
	for session := range l.sessions {
		marks.WriteString(testkit.Read(data, "tenants/acme/work", filepath.Base(session), "marks"))
	}
	for line := range strings.Lines(string(log)) {
		if l.sessions[killSessions+"/"+jsonField(line, "session")] != nil {
			standing.WriteString(line)
		}
	}
	outcomes := checkMarksAreLogged(t, marks.String(), standing.String())
	checkStoreIsSound(t, data)
	t.Logf("%d kills, %d sessions kept and %d deleted, %d messages and events acknowledged, %d runs cut off and taken up; logged: %v",
		kills, len(l.sessions), len(l.deleted), facts, resumed, outcomes)
	if resumed == 0 || outcomes["ok"] == 0 {
		t.Error("no run was cut off, or none made its call, so nothing has been shown")
	}
}
