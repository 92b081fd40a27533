package recent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestWorkIsDoneOnceForAKey(t *testing.T) {
	s := Store[string]{Dir: t.TempDir(), Life: time.Hour}
	var works atomic.Int32
	var askers sync.WaitGroup
	for i := range 40 {
		askers.Go(func() {
			key := fmt.Sprint("key ", i%2)
			if got := s.Once([]byte(key), func() string { works.Add(1); return key }); got != key {
				t.Errorf("%s has the value %q", key, got)
			}
		})
	}
	if askers.Wait(); works.Load() != 2 {
		t.Errorf("the work was done %d times", works.Load())
	}
}

func TestOnlyAWholeAndFreshValueIsFound(t *testing.T) {
	for name, spoil := range map[string]func(string) error{
		"old":  func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)) },
		"torn": func(path string) error { return os.Truncate(path, 30) },
	} {
		s := Store[string]{Dir: t.TempDir(), Life: time.Hour}
		testkit.Must(t, s.Put([]byte("key"), "a secret value"))
		files, _ := filepath.Glob(s.Dir + "/*")
		if strings.Contains(testkit.Read(files[0]), "secret") {
			t.Error("the value can be read from the disk")
		}
		testkit.Must(t, spoil(files[0]))
		if got := s.Once([]byte("key"), func() string { return "new" }); got != "new" {
			t.Errorf("%s: found %q", name, got)
		}
		if got, _ := s.Take([]byte("key")); got != "new" {
			t.Errorf("%s: took %q", name, got)
		}
		if _, again := s.Take([]byte("key")); again {
			t.Errorf("%s: it was taken twice", name)
		}
	}
}

func TestOldValuesAreSweptAway(t *testing.T) {
	s := Store[int]{Dir: testkit.Dir(t, "-- old --"), Life: time.Second}
	testkit.Must(t, os.Chtimes(s.Dir+"/old", time.Time{}, time.Now().Add(-time.Hour)))
	for i := range 200 {
		testkit.Must(t, s.Put(fmt.Append(nil, i), i))
	}
	if files, _ := os.ReadDir(s.Dir); len(files) != 200 {
		t.Errorf("%d files are left", len(files))
	}
}
