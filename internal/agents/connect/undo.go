package connect

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"
	"github.com/basisd/basisd/internal/config/folders"
)

// undo is what a connected file cannot tell about its past: that it had an
// empty "hooks" already, say, or no last line end. It is kept in the data folder.
// Without it a removal is still correct, and takes such things along.
type undo struct {
	Bare, Original string // digests: of the file with our entries cut out, and as it first was
	Edits          []udiff.Edit
}

func newUndo(bare, original string) *undo {
	return &undo{digest(bare), digest(original), udiff.Strings(bare, original)}
}

// apply returns the original text, unless the file has changed in other ways since.
func (u undo) apply(bare string) (string, bool) {
	if u.Bare != digest(bare) {
		return "", false
	}
	original, err := udiff.Apply(bare, u.Edits)
	return original, err == nil && digest(original) == u.Original
}

func loadUndo(path string) (u undo) {
	if file, err := undoFile(path); err == nil {
		data, _ := os.ReadFile(file)
		_ = json.Unmarshal(data, &u)
	}
	return u
}

// keepUndo stores an undo, or with nil forgets it. A failure costs too little to report.
func keepUndo(path string, u *undo) {
	file, err := undoFile(path)
	if err != nil {
		return
	}
	if u == nil {
		_ = os.Remove(file)
		return
	}
	data, _ := json.Marshal(u)
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = os.WriteFile(file, data, 0o600)
}

func undoFile(path string) (string, error) {
	dir, err := folders.Data()
	return filepath.Join(dir, "connect", digest(path)+".json"), err
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
