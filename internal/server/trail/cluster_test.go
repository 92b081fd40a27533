//go:build cluster

package trail

import (
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/test/testkit/pgtest"
)

func init() { shared = new(pgtest.Shared) }

func TestWhatWasShippedMovesToPostgreSQL(t *testing.T) {
	data, j := t.TempDir(), newJournal(t, t.TempDir())
	from := openAt(t, data, filepath.Join(data, database.Name))
	j.run("before")
	from.receive(j, j.lines())
	from.expect("before:ok")
	db, err := database.Open(t.Context(), shared.Database(t))
	must(t, err)
	defer db.Close()
	_, err = from.db.CopyTo(t.Context(), db)
	must(t, err)

	to := server{New(db, data), t, from.own}
	j.run("after")
	to.receive(j, j.lines())
	if to.expect("before:ok after:ok"); to.problems() != "" || to.count("shipped_lines") != 4 {
		t.Errorf("%d lines, and %s", to.count("shipped_lines"), to.problems())
	}
}
