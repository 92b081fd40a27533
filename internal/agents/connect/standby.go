package connect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// A standby hook is in the user's settings, and so is run in every project. It acts only in those that are connected.
// The data folder lists them, as connected/AGENT/KEY, so that they stay guarded when git takes their settings away.

// Connected reports whether the root, or a folder above it in its repository, has been connected. When in doubt, it has.
func (p Project) Connected() bool {
	for dir := range p.checkout.Upward(p.root) {
		record, err := p.recordOf(dir)
		if err == nil {
			_, err = os.Stat(record)
		}
		if file := p.Settings.Project.In(dir).Hooks; !errors.Is(err, fs.ErrNotExist) || file != p.user.Hooks && len(p.hooksIn(file)) > 0 {
			return true
		}
	}
	return false
}

func (p Project) recordOf(dir string) (string, error) {
	dataDir, err := folders.Data()
	return filepath.Join(dataDir, "connected", p.Name, p.checkout.Key(dir)), err
}

// record notes that the root is connected, or that it no longer is.
func (p Project) record(connected bool) error {
	record, err := p.recordOf(p.root)
	switch {
	case err != nil:
		return err
	case connected:
		return folders.WritePrivate(record, rawjson.Must(map[string]any{"v": 1, "root": p.checkout.Identify(p.root)}))
	}
	return os.RemoveAll(record)
}

// connections returns the connected projects, leaving out this one if it is being removed.
func (p Project) connections(removing bool) (roots []string) {
	own, _ := p.recordOf(p.root)
	records, _ := os.ReadDir(filepath.Dir(own))
	for _, r := range records {
		root, _ := valueAt(filepath.Join(filepath.Dir(own), r.Name()), "root").(string)
		if !removing || r.Name() != filepath.Base(own) {
			roots = append(roots, root)
		}
	}
	return roots
}
