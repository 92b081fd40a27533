package stamp_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/config/stamp"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestAnEditShowsThoughItsSizeAndTimeAreKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "guard")
	write := func(text string) stamp.Set {
		then := time.Unix(1e9, 0)
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, then, then)); err != nil {
			t.Fatal(err)
		}
		return stamp.Take(path)
	}
	missing := stamp.Take(path)
	before := write("exit 1")
	if before.Equal(missing) || !before.Equal(before.Again()) {
		t.Errorf("missing: %v; written: %v; again: %v", missing, before, before.Again())
	}
	// More than once, since a file system's clock may be coarse.
	testkit.Eventually(t, "the edit shows", func() bool { return !write("exit 0").Equal(before) })
}
