package faults

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/sabotage"
)

func TestTheFileToolsLoseNothing(t *testing.T) {
	inNthWorld(t, "-- repo/notes.txt --\none two\n", func(w *nthWorld) {
		before := nthTree(t, w.repo)
		for name, input := range map[string]string{
			"write_file": `{"path": "notes.txt", "content": "one three\n"}`,
			"edit_file":  `{"path": "notes.txt", "old": "two", "new": "three"}`,
		} {
			act := w.command("call", name, input)
			w.sweep(t, nthCase{name: name, faults: nthEvery, quick: 12, act: act, check: func(t *testing.T, _ string, err error) {
				killed := strings.HasPrefix(fmt.Sprint(err), "exit -1")
				switch text := testkit.Read("notes.txt"); {
				case text == "one three\n" && (err == nil || killed):
					testkit.Contains(t, w.ok(t, "log", "--json"), name)
				case err == nil || text != "one two\n" || !killed && !maps.Equal(nthTree(t, w.repo), before):
					t.Errorf("the files are now %q", nthTree(t, w.repo))
				default:
					_, err = act(t)
					must(t, err)
				}
			}})
		}
	})
}

// fill leaves the disk no space but what is freed from now on.
func (w *nthWorld) fill(t *testing.T) {
	w.disk.Break(t, sabotage.Plan{Dir: w.top, Fault: sabotage.Full, N: 1})
	if os.Mkdir(w.top+"/last", 0o700) == nil {
		t.Fatal("the disk is not full")
	}
}

func (w *nthWorld) serve(t *testing.T) dataServer {
	return startDataServer(t, testkit.Machine{T: t, Env: os.Environ()}.Command(append([]string{"dev"}, dataServerFlags...)...), "")
}

const fullSessions = "/v1/tenants/dev/sessions"

func TestAServerOutlivesAFullDisk(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.withMarkingModel(t)
		s, order := w.serve(t), fmt.Sprintf(`{"workspace": %q}`, w.repo)
		session := fullSessions + "/" + jsonField(s.expect(201, "POST", fullSessions, order), "session_id")
		marks := filepath.Join(w.data, "tenants/dev/work", filepath.Base(session), "marks")
		outages, refused, made := 0, 0, 1
		for n := 1; ; n += 1 + w.random.IntN(length(12, 1)) {
			w.disk.Break(t, sabotage.Plan{Dir: w.top, Fault: sabotage.Full, N: n})
			direct := markInput(fmt.Sprint("direct-", n))
			if call := s.expect(200, "POST", session+"/tools/mark", direct); strings.Contains(call, "audit log cannot be written") {
				if refused++; strings.Contains(testkit.Read(marks), direct) {
					t.Errorf("a refused call ran: %s", call)
				}
			}
			sent, accepted := s.ask("POST", session+"/messages", fmt.Sprintf(`{"text": "asked-%d"}`, n))
			testkit.Eventually(t, "the run ends",
				func() bool { return jsonField(s.expect(200, "GET", session, ""), "status") != "running" })
			created, answer := s.ask("POST", fullSessions, order)
			if sent != 202 && sent < 500 || created != 201 && created < 500 {
				t.Errorf("at %d, the server said %d %s and %d %s", n, sent, accepted, created, answer)
			}
			s.expect(200, "GET", fullSessions, "")
			report := w.disk.Mend(t)

			// A run whose end could not be stored is let go of a moment after it shows as ended.
			s.expect(200, "POST", session+"/cancel", "")
			events := s.converse(session, fmt.Sprint("after-", n))
			testkit.Contains(t, events, jsonField(accepted, "run_id"))
			testkit.Contains(t, testkit.Read(marks), markInput(fmt.Sprint("after-", n)))
			if created == 201 {
				made++
				s.converse(fullSessions+"/"+jsonField(answer, "session_id"), "system")
			}
			if listed := strings.Count(s.expect(200, "GET", fullSessions, ""), "session_id"); listed != made {
				t.Fatalf("at %d, %s, %d sessions are listed, and %d were made", n, report.Hit, listed, made)
			}
			if report.Hit == "" {
				break
			}
			outages++
		}
		outcomes := checkMarksAreLogged(t, testkit.Read(marks), w.ok(t, "log", "--json", "--tenant", "dev"))
		checkStoreIsSound(t, w.data)
		t.Logf("%d outages of one server, %d calls refused for want of a record; logged: %v", outages, refused, outcomes)
		if refused == 0 {
			t.Error("no call was refused")
		}
	})
}

func TestASessionCanBeDeletedOnAFullDisk(t *testing.T) {
	inNthWorld(t, nthGuarded+"-- repo/large --\n"+strings.Repeat("x", 1<<20), func(w *nthWorld) {
		w.withMarkingModel(t)
		for name, remove := range map[string]func(t *testing.T, id string){
			"by a running server": func(t *testing.T, id string) {
				s := w.serve(t)
				w.fill(t)
				s.expect(204, "DELETE", fullSessions+"/"+id, "")
			},
			"by a server that starts on it": func(t *testing.T, id string) {
				w.fill(t)
				w.serve(t).expect(204, "DELETE", fullSessions+"/"+id, "")
			},
			"from the command line": func(t *testing.T, id string) {
				w.fill(t)
				w.ok(t, "sessions", "rm", id)
			},
		} {
			t.Run(name, func(t *testing.T) {
				defer w.disk.Mend(t)
				w.ok(t, "run", "first", "--workspace", w.repo)
				id := w.conversations(t)[0].ID
				remove(t, id)
				w.ok(t, "call", "mark", markInput("in-the-space-freed"))
				if left, _ := filepath.Glob(w.data + "/tenants/dev/*/" + id); len(left) > 0 || strings.Contains(w.ok(t, "sessions"), id) {
					t.Errorf("it is still there: %q", left)
				}
			})
		}
	})
}
