package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// mergeInput is one log's part in a merge.
type mergeInput struct {
	name   string // stands for its folder in a cursor
	cursor string // of what it has yet to give
	head   found
	pull   func() (found, error, bool)
}

// Latest returns a page of calls from several logs, the newest first, and the cursor of the next if there may be more.
// It reads from their ends, so a page costs the same however long they are. A cursor names each log that has more to give, with a
// position in it. So the folders may come in any order, and one that is new since the first page is left out.
func Latest(ctx context.Context, dirs []string, q Query) (page []Call, next string, err error) {
	strands, err := strandsOf(dirs, q.Cursor)
	if err != nil {
		return nil, "", err
	}
	var live []*mergeInput
	for _, dir := range slices.Sorted(maps.Keys(strands)) {
		s, own := strands[dir], q
		own.Cursor = s.cursor
		pull, stop := iter.Pull2(back(ctx, dir, own))
		defer stop()
		if head, err, more := pull(); err != nil {
			return nil, "", err
		} else if more {
			s.head, s.cursor, s.pull = head, head.from, pull
			live = append(live, s)
		}
	}
	for page = []Call{}; len(live) > 0; {
		s := slices.MaxFunc(live, func(a, b *mergeInput) int { return a.head.Time.Compare(b.head.Time) })
		if page, s.cursor = append(page, s.head.Call), s.head.cursor; len(page) >= q.Limit {
			return page, cursorOf(live), nil
		}
		var more bool
		if s.head, err, more = s.pull(); err != nil {
			return nil, "", err
		} else if !more {
			live = slices.DeleteFunc(live, func(other *mergeInput) bool { return other == s })
		}
	}
	return page, "", nil
}

func cursorOf(strands []*mergeInput) string {
	var parts []string
	for _, s := range strands {
		parts = append(parts, s.name+"_"+s.cursor)
	}
	return strings.Join(parts, "~")
}

// strandsOf returns, by folder, the logs that a cursor names. An empty one names them all.
func strandsOf(dirs []string, cursor string) (map[string]*mergeInput, error) {
	positions, strands := map[string]string{}, map[string]*mergeInput{}
	for part := range strings.SplitSeq(cursor, "~") {
		name, position, _ := strings.Cut(part, "_")
		positions[name] = position
	}
	for _, dir := range dirs {
		if name := fmt.Sprintf("%.4x", sha256.Sum256([]byte(dir))); cursor == "" || positions[name] != "" {
			strands[dir] = &mergeInput{name: name, cursor: positions[name]}
		}
	}
	if cursor != "" && len(strands) != len(positions) {
		return nil, ErrCursor
	}
	return strands, nil
}
