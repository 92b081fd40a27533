package packages

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// A folder that was listed before it was stamped could gain a file which no later check would notice.
func TestAFolderIsStampedBeforeItIsListed(t *testing.T) {
	dir := t.TempDir()
	err := index(heading).verify(dir, ".", func(path string) {
		if path == dir {
			_ = os.WriteFile(filepath.Join(dir, "planted"), nil, 0o600)
		}
	})
	if !errors.Is(err, changedError("planted")) {
		t.Errorf("got %v", err)
	}
}
