package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/config/folders"
)

const (
	retentionFile = "retention"
	expiredFile   = "expired"
)

// DefaultRetention is how long records are kept if nothing says otherwise.
const DefaultRetention = 90 * 24 * time.Hour

// Expired returns the last day that retention has deleted, if any, and the size that its file had.
func Expired(dir string) (day string, size int64) {
	if _, _ = fmt.Sscan(readSetting(dir, expiredFile), &day, &size); !IsDay(day) {
		return "", 0
	}
	return day, size
}

// expire deletes the days that are older than keep, but for the one being written. It says so first, for whoever is verifying.
func expire(dir string, keep time.Duration, writing string) {
	keep, known := retention(dir, keep)
	if !known {
		return
	}
	extensions, oldest := []string{extension, policiesExtension, headExtension}, dayOf(time.Now().Add(-keep))
	days, _ := daysWith(dir, extensions...) // an older basisd deletes only the records
	if days = slices.DeleteFunc(days, func(day string) bool { return day >= oldest || day == writing }); len(days) == 0 {
		return
	}
	newest := days[len(days)-1]
	if last, _ := Expired(dir); newest > last {
		writeSetting(dir, expiredFile, fmt.Sprint(newest, " ", Size(dir, newest)))
	}
	for _, day := range days {
		for _, extension := range extensions {
			_ = os.Remove(dayPath(dir, day, extension))
		}
	}
}

// mayHaveExpired reports whether retention would account for a day's being gone.
func mayHaveExpired(dir, day string) bool {
	last, _ := Expired(dir)
	keep, known := retention(dir, 0)
	return day <= last || known && day < dayOf(time.Now().Add(-keep))
}

// retention is kept beside the log, or one process started without the setting would delete what the others keep.
// A setting that cannot be read may be any length.
func retention(dir string, given time.Duration) (keep time.Duration, known bool) {
	text, unread := os.ReadFile(filepath.Join(dir, retentionFile))
	stored, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	switch {
	case given > 0 && given != stored:
		writeSetting(dir, retentionFile, given.String())
		return given, true
	case errors.Is(unread, fs.ErrNotExist):
		return DefaultRetention, true
	}
	return stored, stored > 0
}

func readSetting(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}

func writeSetting(dir, name, value string) {
	_ = folders.Replace(filepath.Join(dir, name), []byte(value+"\n"), 0o600)
}
