package audit_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCallsAfterARenameAreInTheLog(t *testing.T) {
	for name, pick := range map[string]func(journal) string{"file": journal.file, "folder": func(j journal) string { return j.dir }} {
		t.Run(name, func(t *testing.T) {
			j := newJournal(t)
			j.call("before", now)
			j.begin("across")
			follower := newReading(j.dir)
			must(t, follower.Poll(), os.Rename(pick(j), pick(j)+".1"))
			j.end("across")
			j.call("after", now)
			j.call("later", now)
			j.read().expect(t, "after:ok later:ok")
			must(t, follower.Poll())
			follower.expect(t, "before:ok across:ok after:ok later:ok")
		})
	}
}

func TestALogWhoseOwnerIsDeletedStaysGone(t *testing.T) {
	j := newJournal(t)
	j.call("before", now)
	owner := filepath.Dir(j.dir)
	must(t, os.RemoveAll(owner))
	refused := func(absent string) {
		t.Helper()
		err := j.w.Begin(allowed("late", now))
		if _, missing := os.Stat(absent); err == nil || missing == nil {
			t.Errorf("the write gave %v, and looking for %s gave %v", err, absent, missing)
		}
	}
	refused(owner)
	must(t, os.Mkdir(owner, 0o700)) // another's, of the same name
	refused(j.dir)
}
