package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A day's files.
const (
	extension         = ".jsonl"
	headExtension     = ".head"     // how far the chain has got
	policiesExtension = ".policies" // the digests of those whose rules the day has listed
)

// The folder's other files.
const (
	retentionFile = "retention"
	expiredFile   = "expired" // the last day that retention has deleted
)

// DefaultRetention is how long records are kept if nothing says otherwise.
const DefaultRetention = 90 * 24 * time.Hour

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func dayPath(dir, day, extension string) string { return filepath.Join(dir, day+extension) }

// Days returns the dates that have records, oldest first.
func Days(dir string) ([]string, error) { return daysWith(dir, extension) }

func daysWith(dir, extension string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var days []string
	for _, f := range files {
		if day, ok := strings.CutSuffix(f.Name(), extension); ok && IsDay(day) {
			days = append(days, day)
		}
	}
	return days, err
}

// IsDay reports whether text is a date, as a day's file has it.
func IsDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// Size returns the length of a day's file, or zero.
func Size(dir, day string) int64 {
	if info, err := os.Stat(dayPath(dir, day, extension)); err == nil {
		return info.Size()
	}
	return 0
}

// Mark changes whenever one of the logs is written to.
func Mark(dirs []string) (mark string) {
	for _, dir := range dirs {
		days, _ := Days(dir)
		for _, day := range days[max(0, len(days)-2):] { // a call's outcome goes to the day on which it began
			mark += day + "." + strconv.FormatInt(Size(dir, day), 10) + " "
		}
	}
	return mark
}

// expire deletes the days that are older than keep, but for the one being written.
func expire(dir string, keep time.Duration, writing string) {
	keep, known := retention(dir, keep)
	if !known {
		return
	}
	oldest := dayOf(time.Now().Add(-keep))
	days, _ := Days(dir)
	for _, day := range days {
		if day >= oldest || day == writing {
			continue
		}
		if day > readSetting(dir, expiredFile) {
			writeSetting(dir, expiredFile, day)
		}
		for _, extension := range []string{policiesExtension, headExtension, extension} {
			_ = os.Remove(dayPath(dir, day, extension))
		}
	}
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
	path := filepath.Join(dir, name)
	temporary := path + strconv.Itoa(os.Getpid())
	if os.WriteFile(temporary, []byte(value+"\n"), 0o600) != nil || os.Rename(temporary, path) != nil {
		_ = os.Remove(temporary)
	}
}
