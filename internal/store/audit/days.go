package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func dayPath(dir, day, extension string) string { return filepath.Join(dir, day+extension) }

// Days returns the dates that have records, oldest first.
func Days(dir string) ([]string, error) { return daysWith(dir, extension) }

func daysWith(dir string, extensions ...string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var days []string
	for _, f := range files {
		if day, rest, _ := strings.Cut(f.Name(), "."); slices.Contains(extensions, "."+rest) && IsDay(day) {
			days = append(days, day)
		}
	}
	return slices.Compact(days), err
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
