package audit

import (
	"errors"
	"io/fs"
	"os"

	"github.com/basisd/basisd/internal/text/plural"
)

// KnownDays returns the dates that have records or a head, oldest first.
func KnownDays(dir string) ([]string, error) { return daysWith(dir, extension, headExtension) }

// Loss says what a day has lost that its lines cannot show, or returns "". It does not read the day through.
// seen is how much of it the caller has read before.
func Loss(dir, day string, seen Cursor) (what string) {
	head, pinned := headOf(dir, day) // before the size, which writers can only add to
	info, err := os.Stat(dayPath(dir, day, extension))
	switch expired, _ := Expired(dir); {
	case day <= expired:
	case err != nil:
		if errors.Is(err, fs.ErrNotExist) && (seen.End.Offset > 0 || head.Offset > 0) && !mayHaveExpired(dir, day) {
			return "its file was removed"
		}
	case info.Size() < head.Offset:
		return "its file is " + plural.Count(int(head.Offset-info.Size()), "byte") + " shorter than its head"
	case info.Size() == 0 && seen.End.Offset > 0:
		return "its file has been emptied since it was shipped"
	case !pinned && endsChained(dir, day) && headIsLost(dir, day):
		return "its head file was removed, emptied or damaged"
	}
	return ""
}
