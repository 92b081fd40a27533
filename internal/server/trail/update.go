package trail

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// A transaction takes this much of a log, so that other writers soon get their turn.
const (
	batchLines = 1000
	batchBytes = 1 << 20
)

// Progress is how an Update ended.
type Progress struct {
	Behind bool // it ran out of time
	Newer  int  // records that a later version of basisd wrote, which the index leaves out
}

// cursor is how much of a source's day is in the index.
type cursor struct {
	source, day string
	done        int64
	place       string // an audit.Cursor, for a file
	newer       int
}

type cursorKey struct{ source, day string }

// update is one call of Update.
type update struct {
	*Store
	tenant   string
	deadline time.Time
	cursors  map[cursorKey]cursor
}

var (
	errOutOfTime = errors.New("out of time")
	errOvertaken = errors.New("another process has done this part")
)

func isPast(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// Update brings a tenant's index up to date with its logs and with what has been shipped.
// Given a deadline, it starts no more work after that.
func (s *Store) Update(ctx context.Context, tenant string, logs []Log, deadline time.Time) (p Progress, _ error) {
	u, err := update{Store: s, tenant: tenant, deadline: deadline}, errOvertaken
	for errors.Is(err, errOvertaken) {
		err = u.run(ctx, logs)
	}
	for _, c := range u.cursors {
		p.Newer += c.newer
	}
	if p.Behind = err != nil; errors.Is(err, errOutOfTime) {
		err = nil
	}
	return p, err
}

func (u *update) run(ctx context.Context, logs []Log) error {
	release, err := u.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := u.catchUp(ctx, logs); err != nil {
		return err
	}
	dead, err := u.orphans(ctx)
	if err != nil || len(dead) == 0 {
		return err
	}
	if err := u.catchUp(ctx, logs); err != nil { // a writer may have finished its call and exited since we read
		return err
	}
	return u.write(ctx, u.tenant, func(tx *sql.Tx) error {
		rows, err := database.CollectAmong(ctx, tx, scanRow, selectRows+`WHERE at IN`, dead)
		if err != nil {
			return err
		}
		for _, r := range rows {
			r.Gone = true
		}
		return save(ctx, tx, u.tenant, rows)
	})
}

func (u *update) awaitTurn(ctx context.Context) (release func(), _ error) {
	held, _ := u.turns.LoadOrStore(u.tenant, make(chan struct{}, 1))
	var late <-chan time.Time
	if !u.deadline.IsZero() {
		late = time.After(time.Until(u.deadline))
	}
	select {
	case held.(chan struct{}) <- struct{}{}:
		return func() { <-held.(chan struct{}) }, nil
	case <-late:
		return nil, errOutOfTime
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// orphans returns the keys of the running calls whose processes are gone.
func (u *update) orphans(ctx context.Context) (keys []int64, _ error) {
	query := selectRows + `WHERE tenant = $1 AND running = 1 ORDER BY at LIMIT 1000`
	running, err := database.Collect(ctx, u.db, scanRow, query, u.tenant)
	for _, r := range running {
		if !r.WriterAlive() {
			keys = append(keys, r.at)
		}
	}
	return keys, err
}

func (u *update) catchUp(ctx context.Context, logs []Log) error {
	cursors, err := database.Collect(ctx, u.db, func(r database.Row) (c cursor, _ error) {
		err := r.Scan(&c.source, &c.day, &c.done, &c.place, &c.newer)
		return c, err
	}, `SELECT source, day, done, place, newer FROM call_cursors WHERE tenant = $1`, u.tenant)
	if err != nil {
		return err
	}
	u.cursors = map[cursorKey]cursor{}
	for _, c := range cursors {
		u.cursors[cursorKey{c.source, c.day}] = c
	}
	unseen := maps.Clone(u.cursors)
	for _, log := range logs {
		if err := u.followLog(ctx, log, unseen); err != nil {
			return err
		}
	}
	for key := range unseen {
		if key.day != "" && audit.Size(filepath.Join(u.dataDir, key.source), key.day) == 0 { // its calls go with its file
			if err := u.forgetDay(ctx, u.tenant, key.source, key.day, u.deadline); err != nil {
				return err
			}
		}
	}
	return u.followMachines(ctx)
}

func (u *update) cursor(from source, day string) cursor {
	c := u.cursors[cursorKey{from.name, day}]
	c.source, c.day = from.name, day
	return c
}

func (u *update) followLog(ctx context.Context, log Log, unseen map[cursorKey]cursor) error {
	name, err := filepath.Rel(u.dataDir, log.Dir) // the same after a restore, or on a node that mounts it elsewhere
	if err != nil {
		return err
	}
	from := source{u.tenant, name, log.Origin}
	days, err := audit.Days(log.Dir)
	if err != nil {
		return err
	}
	for _, day := range days {
		delete(unseen, cursorKey{name, day})
		for more := true; more && audit.Size(log.Dir, day) != u.cursor(from, day).done; {
			if more, err = u.readDay(ctx, from, log.Dir, day); err != nil {
				return err
			}
		}
	}
	return nil
}

// readDay indexes a day's next lines or, if its file is no longer the one that was read, forgets the day.
func (u *update) readDay(ctx context.Context, from source, dir, day string) (more bool, _ error) {
	was, size := u.cursor(from, day), 0
	var (
		place audit.Cursor
		lines []audit.Line
	)
	_ = json.Unmarshal([]byte(was.place), &place) // there is none at first
	for line, err := range audit.Follow(dir, day, place) {
		if err != nil {
			return false, err
		}
		lines, size = append(lines, line), size+len(line.Text)
		if more = len(lines) == batchLines || size >= batchBytes; more {
			break
		}
	}
	if was.done == forgetting || audit.Size(dir, day) < was.done || len(lines) > 0 && lines[0].At != place.End {
		delete(u.cursors, cursorKey{from.name, day})
		return true, u.forgetDay(ctx, u.tenant, from.name, day, u.deadline)
	} else if len(lines) == 0 {
		return false, nil
	}
	now, last := was, lines[len(lines)-1]
	now.done, now.place = last.End.Offset, string(rawjson.Must(last.Cursor()))
	return more, u.advance(ctx, from, was, now, lines)
}

func (u *update) followMachines(ctx context.Context) error {
	shipped, err := database.Collect(ctx, u.db, func(r database.Row) (c cursor, _ error) {
		err := r.Scan(&c.source, &c.done)
		return c, err
	}, `SELECT id, lines FROM machines WHERE tenant = $1`, u.tenant)
	for _, end := range shipped {
		for from := (source{u.tenant, end.source, Machines}); err == nil && u.cursor(from, "").done < end.done; {
			was := u.cursor(from, "")
			var lines []audit.Line
			now := was
			if lines, now.done, err = u.shippedAfter(ctx, from, was.done); len(lines) == 0 {
				now.done = end.done // they have expired
			}
			if err == nil {
				err = u.advance(ctx, from, was, now, lines)
			}
		}
	}
	return err
}

// advance adds lines to the index, and moves their source's cursor past them.
func (u *update) advance(ctx context.Context, from source, was, now cursor, lines []audit.Line) error {
	if isPast(u.deadline) {
		return errOutOfTime
	}
	days := map[string][]*audit.Record{}
	for _, line := range lines {
		switch r := audit.Decode(line.Text); {
		case r == nil:
		case r.Known() != nil:
			now.newer++
		default:
			r.Bound(line.Text)
			if r.Machine = ""; from.origin == Machines {
				r.Machine, r.Tenant = from.name, ""
			}
			days[line.Day] = append(days[line.Day], r)
		}
	}
	err := u.write(ctx, u.tenant, func(tx *sql.Tx) error {
		if err := moveCursor(ctx, tx, u.tenant, was, now); err != nil {
			return err
		}
		for _, day := range slices.Sorted(maps.Keys(days)) {
			if err := apply(ctx, tx, from, day, days[day]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		u.cursors[cursorKey{now.source, now.day}] = now
	}
	return err
}

func moveCursor(ctx context.Context, tx *sql.Tx, tenant string, was, now cursor) error {
	const take = `DELETE FROM call_cursors WHERE tenant = $1 AND source = $2 AND day = $3 RETURNING done`
	done, err := database.One[int64](tx.QueryRowContext(ctx, take, tenant, now.source, now.day))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	} else if done != was.done {
		return errOvertaken
	}
	row := []any{tenant, now.source, now.day, now.done, now.place, now.newer}
	return database.InsertAll(ctx, tx, `call_cursors (tenant, source, day, done, place, newer)`, [][]any{row})
}
