package audit

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Merged is Latest over several logs. Its cursor has a part for each: that log's own cursor,
// or "@" and the id of its newest call if it has given none yet, or "-" if it has no more.
func Merged(ctx context.Context, dirs []string, q Query) (page []Call, next string, err error) {
	if len(dirs) == 1 {
		return Latest(ctx, dirs[0], q)
	}
	cursors := make([]string, len(dirs))
	if q.Cursor != "" {
		if cursors = strings.Split(q.Cursor, "~"); len(cursors) != len(dirs) {
			return nil, "", ErrCursor
		}
	}
	heads, pulls := make([]found, len(dirs)), make([]func() (found, error, bool), len(dirs))
	advance := func(i int) (err error) {
		var more bool
		if heads[i], err, more = pulls[i](); !more {
			cursors[i] = "-"
		}
		return err
	}
	for i, dir := range dirs {
		if cursors[i] == "-" {
			continue
		}
		own := q
		first, unread := strings.CutPrefix(cursors[i], "@")
		if own.Cursor = cursors[i]; unread {
			own.Cursor = ""
		}
		var stop func()
		pulls[i], stop = iter.Pull2(back(ctx, dir, own))
		defer stop()
		for err = advance(i); err == nil && unread && cursors[i] != "-" && heads[i].ID != first; {
			err = advance(i) // past the calls made since the first page
		}
		if err != nil {
			return nil, "", err
		}
		if cursors[i] == "" {
			cursors[i] = "@" + heads[i].ID
		}
	}
	for {
		newest := -1
		for i, head := range heads {
			if cursors[i] != "-" && (newest < 0 || head.Time.After(heads[newest].Time)) {
				newest = i
			}
		}
		if newest < 0 {
			return page, "", nil
		}
		if page, cursors[newest] = append(page, heads[newest].Call), heads[newest].cursor; len(page) >= q.Limit {
			return page, strings.Join(cursors, "~"), nil
		}
		if err := advance(newest); err != nil {
			return nil, "", err
		}
	}
}

// Mark changes whenever one of the logs is written to.
func Mark(dirs []string) (mark string) {
	for _, dir := range dirs {
		days, _ := listDays(dir)
		for _, day := range days[max(0, len(days)-2):] { // a call's outcome goes to the day on which it began
			if info, err := os.Stat(filepath.Join(dir, day+extension)); err == nil {
				mark += fmt.Sprint(day, ".", info.Size(), " ")
			}
		}
	}
	return mark
}
