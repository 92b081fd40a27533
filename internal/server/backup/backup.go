// Package backup writes a data folder and its SQLite database to one file, and puts them back.
//
// The file is a gzipped tar. Its first entry is a manifest with the format's version, and the others are under data/,
// each after its folder. Sessions' copies hold what strangers wrote, so links are stored and restored, and never followed.
package backup

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/store/database"
)

const (
	version      = 2 // 1 had no holes and no hard links
	manifestName = "basisd-backup.json"
	top          = "data"
)

// A restore's own folders, within the data folder: that may be a mount point, and a rename cannot leave one.
const (
	unpacking = ".unpacking"
	replaced  = "replaced"
)

type manifest struct {
	Version int       `json:"v"`
	Taken   time.Time `json:"taken"`
	Dir     string    `json:"dir"` // the data folder's path
}

// stays reports whether an entry of the data folder belongs to the place and not to the data, so that a restore leaves it.
func stays(name string) bool {
	switch name {
	case unpacking, replaced, "lost+found", database.Name + database.LockSuffix, database.Name + database.RestoringSuffix:
		return true
	case "servers": // the sockets of those that are running
		return true
	case "logins": // tokens, which must not travel, and of which an old copy is already spent
		return true
	}
	return false
}

// neverStored reports whether an entry of the data folder has no place in a backup. The -wal file is one.
func neverStored(name string) bool { return stays(name) || strings.HasPrefix(name, database.Name+"-") }

// checkOwner keeps root from leaving files that the server's own user could not open.
func checkOwner(dataDir string) error {
	info, err := os.Stat(dataDir)
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; os.Geteuid() == 0 && owner != 0 {
		return fmt.Errorf("%s belongs to user %d: run this as that user, with sudo -u '#%[2]d'", dataDir, owner)
	}
	return nil
}
