package faults

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/test/testkit"
)

// withMarkingModel gives the commands a model, and lets a copy's programs run.
func (w *nthWorld) withMarkingModel(t *testing.T) {
	for _, variable := range append(startMarkingModel(t), "BASIS_TRUST=1", "BASIS_SANDBOX=none") {
		name, value, _ := strings.Cut(variable, "=")
		must(t, os.Setenv(name, value))
	}
}

func (w *nthWorld) conversations(t *testing.T) []agent.Conversation {
	return nthDecode[struct{ Sessions []agent.Conversation }](t, w.ok(t, "sessions", "--all", "--json")).Sessions
}

func TestATenantIsStoredWholeOrNotAtAll(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		opens := func(t *testing.T, key string) bool {
			s, err := tenancy.Open(t.Context(), tenancy.Config{DataDir: w.data})
			must(t, err)
			defer s.Close()
			_, err = s.Authenticate(t.Context(), strings.TrimSpace(key))
			return err == nil
		}
		// The first also makes the database.
		w.sweep(t, nthCase{name: "create", faults: nthEvery, quick: 9, act: w.command("tenants", "create", "acme"),
			check: func(t *testing.T, key string, err error) {
				// a commit can fail, or be cut off, after it has taken effect
				if err != nil && key == "" && strings.Contains(w.ok(t, "tenants"), "acme") {
					key = w.ok(t, "tenants", "key", "acme")
				} else if err != nil && key == "" {
					key = w.ok(t, "tenants", "create", "acme")
				}
				if checkStoreIsSound(t, w.data); !opens(t, key) {
					t.Error("the key opens nothing")
				}
			}})
		old := w.ok(t, "tenants", "create", "acme")
		w.sweep(t, nthCase{name: "a new key", faults: nthEvery, quick: 6, act: w.command("tenants", "key", "acme"),
			check: func(t *testing.T, key string, err error) {
				if err != nil && key == "" {
					key = w.ok(t, "tenants", "key", "acme")
				}
				if !opens(t, key) || opens(t, old) {
					t.Error("the new key has not taken the old one's place")
				}
			}})
	})
}

func TestARunLosesNothingAtAnyFault(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.withMarkingModel(t)
		w.ok(t, "tenants")
		check := func(t *testing.T, events string, err error) {
			checkStoreIsSound(t, w.data)
			if events == "" {
				if err == nil {
					t.Error("the run succeeded, and said nothing")
				}
				return
			}
			first, _, _ := strings.Cut(events, "\n")
			start := nthDecode[agent.Event](t, first)
			if stored := w.ok(t, "sessions", "show", start.SessionID, "--json"); !strings.HasPrefix(stored, events) {
				t.Errorf("the events that were printed:\n%s\nare not those that are stored:\n%s", events, stored)
			}
			w.ok(t, "run", "--resume", start.SessionID, "again")
			dir, log := w.repo, []string{"log", "--json"}
			if start.WorkspaceKind == "path" {
				dir, log = filepath.Join(w.data, "tenants/dev/work", start.SessionID), append(log, "--tenant", "dev")
			}
			testkit.Contains(t, testkit.Read(dir, "marks"), "again")
			checkMarksAreLogged(t, testkit.Read(dir, "marks"), w.ok(t, log...))
			if _, err := w.basisd(t, "", "run", "--resume", start.SessionID, "workspace"); err != nil ||
				strings.Contains(testkit.Read(dir, "marks"), "workspace") {
				t.Errorf("the workspace's guard is gone: %v", err)
			}
		}
		w.sweep(t, nthCase{name: "in place", faults: nthEvery, quick: 4, act: w.command("run", "--json", "first"), check: check})
		onCopy := w.command("run", "--json", "first", "--workspace", w.repo)
		w.sweep(t, nthCase{name: "on a copy", faults: nthEvery, quick: 5, act: onCopy, check: func(t *testing.T, events string, err error) {
			if events == "" && err != nil {
				events, err = onCopy(t)
				must(t, err)
			}
			check(t, events, err)
		}})
	})
}

func TestADeletionCanBeFinishedAfterAnyFault(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.withMarkingModel(t)
		w.ok(t, "run", "kept")
		kept := w.conversations(t)[0].ID
		events := w.ok(t, "sessions", "show", kept, "--json")
		w.ok(t, "run", "doomed", "--workspace", w.repo)
		doomed := w.conversations(t)[0].ID
		for _, args := range [][]string{{"sessions", "rm", doomed}, {"tenants", "rm", "dev"}} {
			act := w.command(args...)
			w.sweep(t, nthCase{name: args[0], faults: nthEvery, quick: 6, act: act, check: func(t *testing.T, _ string, err error) {
				if err != nil {
					_, err = act(t)
				}
				if exit, _ := errors.AsType[nthExit](err); err != nil && !strings.Contains(exit.stderr, "there is no") {
					t.Fatalf("the second try failed too: %v", err)
				}
				left, _ := filepath.Glob(w.data + "/tenants/dev/*/" + doomed)
				if list := w.conversations(t); len(left) > 0 || len(list) != 1 {
					t.Errorf("left: %q, and %d conversations", left, len(list))
				}
				if tenants := w.ok(t, "tenants"); strings.Contains(tenants, "dev") != (args[0] == "sessions") ||
					strings.Contains(tenants, "1 of") {
					t.Errorf("left: %s", tenants)
				}
				if checkStoreIsSound(t, w.data); w.ok(t, "sessions", "show", kept, "--json") != events {
					t.Error("another conversation has changed")
				}
			}})
		}
	})
}
