package database

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/hashicorp/go-hclog"
)

// ruined opens a database in which the first page of a table or an index has been written over.
func ruined(t *testing.T, name string) (db *DB, log *bytes.Buffer) {
	path := filepath.Join(t.TempDir(), "db")
	db = mustOpen(t, path)
	var page, size int64
	const find = `SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = $1`
	must(t, db.Write(t.Context(), add("a")), db.QueryRow(t.Context(), find, name).Scan(&page, &size), db.Close())
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteAt(bytes.Repeat([]byte("x"), int(size)), (page-1)*size)
	must(t, err, f.Close())
	db, log = mustOpen(t, path), new(bytes.Buffer)
	db.Log = hclog.New(&hclog.LoggerOptions{Output: log})
	return db, log
}

func TestADamagedTableFailsTheCheckAndIsLoggedOnce(t *testing.T) {
	for _, table := range lasting {
		db, log := ruined(t, table)
		for range 3 {
			testkit.Contains(t, fmt.Sprint(db.Check(t.Context())), "damaged")
		}
		if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "malformed") {
			t.Errorf("%s: the log is %q", table, log)
		}
	}
}

func TestDamageThatAQueryMeetsFailsTheCheck(t *testing.T) {
	db, _ := ruined(t, "runs_by_tenant")
	must(t, db.Check(t.Context()))
	_ = db.QueryRow(t.Context(), `SELECT count(*) FROM runs WHERE tenant = 'a'`).Scan(new(int))
	testkit.Contains(t, fmt.Sprint(db.Check(t.Context())), "damaged")
}

func TestADatabaseThatWasReplacedFailsTheCheck(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
	db.Log = hclog.NewNullLogger()
	must(t, os.Rename(db.Path, db.Path+".old"), os.WriteFile(db.Path, nil, 0o600))
	testkit.Contains(t, fmt.Sprint(db.Check(t.Context())), "replaced")
}

func TestManyChecksMakeOneWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in which no time passes
		db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
		logged := func() int64 { // without opening the file
			info, err := os.Stat(db.Path + "-wal")
			must(t, err)
			return info.Size()
		}
		must(t, db.Write(t.Context(), add("a")))
		before := logged()
		must(t, db.Check(t.Context()))
		once := logged()
		for range 100 {
			must(t, db.Check(t.Context()))
		}
		if once == before || logged() != once {
			t.Errorf("the log had %d bytes, then %d, then %d", before, once, logged())
		}
	})
}

func TestADatabaseIsHeldAloneOnlyWhileNobodyHasItOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	for _, db := range []*DB{mustOpen(t, path), mustOpen(t, path)} {
		_, err := HoldAlone(t.Context(), path)
		testkit.Contains(t, fmt.Sprint(err), "another basisd")
		must(t, db.Close())
	}
	release, err := HoldAlone(t.Context(), path)
	must(t, err)
	_, err = Open(t.Context(), path)
	testkit.Contains(t, fmt.Sprint(err), "a restore is under way")
	release()
	mustOpen(t, path)
}
