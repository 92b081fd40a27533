package faults

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

// wholeMark passes over the start of a mark that a full disk has cut short.
var wholeMark = regexp.MustCompile(`\{"word":"[\w-]+"\}`)

// checkMarksAreLogged holds the lines that a tool has written, each its input, against the output of `basisd log --json`.
// It returns how many calls have each outcome.
func checkMarksAreLogged(t *testing.T, marks, log string) (outcomes map[string]int) {
	t.Helper()
	outcomes = map[string]int{}
	allowed, ran := map[string]string{}, map[string]bool{}
	for line := range strings.Lines(log) {
		var c audit.Call
		must(t, json.Unmarshal([]byte(line), &c))
		if outcomes[c.Outcome]++; c.Tool == "mark" && c.Decision == "allow" {
			allowed[string(c.Input)] = c.Outcome
		}
	}
	for _, mark := range wholeMark.FindAllString(marks, -1) {
		if allowed[mark] == "" {
			t.Errorf("%s ran, and has no record", mark)
		}
		if ran[mark] {
			t.Errorf("%s ran twice", mark)
		}
		ran[mark] = true
	}
	for input, outcome := range allowed {
		if outcome == "ok" && !ran[input] {
			t.Errorf("%s is logged as done, and left no mark", input)
		}
	}
	return outcomes
}

// startMarkingModel starts a model that calls mark with each prompt, as its word, and then answers.
// It returns the variables that lead to it.
func startMarkingModel(t *testing.T) []string {
	mock := modeltest.StartUnrecorded(func(r modeltest.Request) modeltest.Reply {
		if last := r.Last(); last.Role == "user" {
			words := strings.Fields(last.Text)
			return modeltest.Reply{Text: "I will mark it.",
				Calls: []modeltest.Call{{Name: "mark", Arguments: markInput(words[len(words)-1])}}}
		}
		return modeltest.Reply{Text: "It is marked."}
	})
	t.Cleanup(func() {
		if mock.Close(); len(mock.Refusals()) > 0 {
			t.Errorf("the provider refused: %q", mock.Refusals())
		}
	})
	return []string{"BASIS_PROVIDER=anthropic", "BASIS_BASE_URL=" + mock.URL, "BASIS_API_KEY=" + modeltest.Key}
}

func markInput(word string) string { return fmt.Sprintf(`{"word":%q}`, word) }

// checkStoreIsSound has SQLite check its own file.
func checkStoreIsSound(t *testing.T, data string) {
	t.Helper()
	db, err := database.Open(t.Context(), filepath.Join(data, database.Name))
	must(t, err)
	defer db.Close()
	var verdict string
	var orphans int
	must(t, db.QueryRow(t.Context(), `SELECT *, (SELECT count(*) FROM pragma_foreign_key_check) FROM pragma_integrity_check`).
		Scan(&verdict, &orphans))
	if verdict != "ok" || orphans > 0 {
		t.Errorf("the database is %q, with %d orphaned rows", verdict, orphans)
	}
}
