package trail

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// source is a log that the index follows: a folder, or what one machine has shipped.
type source struct {
	tenant, name string
	origin       Origin
}

// row is a call in the index. One with no decision only holds an Early record, and no query finds it.
type row struct {
	audit.Entry
	Origin Origin `json:"origin"`
	Gone   bool   `json:"gone,omitempty"` // its process has died

	Early *audit.Record `json:"early,omitempty"` // an outcome or a report that was shipped ahead of its call

	at          int64 // zero until it has a key
	source, day string
}

func (r *row) decided() bool { return r.Decision != "" && !r.Waiting }

const selectRows = `SELECT at, source, day, entry FROM calls `

func scanRow(from database.Row) (*row, error) {
	var (
		r     row
		entry []byte
	)
	if err := from.Scan(&r.at, &r.source, &r.day, &entry); err != nil {
		return nil, err
	}
	return &r, json.Unmarshal(entry, &r)
}

// change is a transaction that adds one day's records to the index. A record that
// it has had already changes nothing, and nor does another version of one.
type change struct {
	source
	tx  *sql.Tx
	day string

	byID, byRef map[string]*row
	changed     map[*row]bool
}

func apply(ctx context.Context, tx *sql.Tx, from source, day string, records []*audit.Record) error {
	c := change{from, tx, day, map[string]*row{}, map[string]*row{}, map[*row]bool{}}
	if err := c.load(ctx, records); err != nil {
		return err
	}
	for _, r := range records {
		if err := c.add(ctx, r); err != nil {
			return err
		}
	}
	if err := save(ctx, tx, from.tenant, slices.Collect(maps.Keys(c.changed))); err != nil {
		return err
	}
	return notePolicies(ctx, tx, from, records)
}

func (c *change) load(ctx context.Context, records []*audit.Record) error {
	ids := map[string]bool{}
	for _, r := range records {
		if ids[digest(r.ID)] = true; r.Ref != "" && c.origin == Machines {
			ids[digest(reportID(r.Ref))] = true
		}
	}
	const query = selectRows + `WHERE tenant = $1 AND source = $2 AND day = $3 AND id IN`
	rows, err := database.CollectAmong(ctx, c.tx, scanRow, query, slices.Collect(maps.Keys(ids)), c.tenant, c.name, c.day)
	for _, r := range rows {
		c.byID[r.ID] = r
	}
	return err
}

// reportID is the id of the row that holds an agent's report until its call comes.
func reportID(ref string) string { return "\n" + ref }

func (c *change) rowFor(id string) *row {
	if c.byID[id] == nil {
		c.byID[id] = &row{Entry: audit.Entry{Call: audit.Call{ID: id}}, Origin: c.origin, source: c.name, day: c.day}
	}
	return c.byID[id]
}

func (c *change) add(ctx context.Context, r *audit.Record) error {
	switch {
	case r.Begins():
		c.begin(c.rowFor(r.ID), r)
	case r.Ref != "":
		call, err := c.withRef(ctx, r.Ref)
		if call == nil || call.Waiting {
			call = c.rowFor(reportID(r.Ref))
		}
		c.complete(call, r)
		return err
	case r.Outcome != "" && c.rowFor(r.ID).Outcome == "":
		c.complete(c.rowFor(r.ID), r)
	}
	return nil
}

func (c *change) begin(call *row, r *audit.Record) {
	if call.decided() {
		return
	}
	call.Entry, call.Gone, c.byRef[r.Ref], c.changed[call] = r.Entry, false, call, true
	if call.Rules = nil; r.Waiting {
		return
	}
	if call.Early != nil && call.Outcome == "" {
		call.Add(call.Early)
	}
	if held := c.byID[reportID(r.Ref)]; held != nil && held.Early != nil && !held.Early.Time.Before(r.Time) {
		call.Add(held.Early)
		held.Early, c.changed[held] = nil, true
	}
	call.Early = nil
}

// complete adds a record to its call, or keeps it for when the call comes. Only shipped lines can come out of order.
func (c *change) complete(call *row, r *audit.Record) {
	if call.decided() {
		call.Add(r)
		c.changed[call] = true
	} else if c.origin == Machines {
		call.Early, c.changed[call] = r, true
	}
}

// withRef returns the latest call that an agent's report can be about, or nil.
func (c *change) withRef(ctx context.Context, ref string) (*row, error) {
	if c.byRef[ref] != nil {
		return c.byRef[ref], nil
	}
	const query = selectRows + `WHERE ref = $1 AND ref <> '' ORDER BY at DESC LIMIT 1`
	r, err := scanRow(c.tx.QueryRowContext(ctx, query, digest(c.tenant, c.name, ref)))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if loaded := c.byID[r.ID]; loaded != nil && loaded.at == r.at {
		r = loaded
	}
	c.byRef[ref] = r
	return r, nil
}

// save writes rows, in place of any that they were read from.
func save(ctx context.Context, tx *sql.Tx, tenant string, rows []*row) error {
	var stored []int64
	for _, r := range rows {
		if r.at != 0 {
			stored = append(stored, r.at)
		}
	}
	if err := remove(ctx, tx, stored); err != nil {
		return err
	}
	if err := giveKeys(ctx, tx, rows); err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Compare(a.at, b.at) }) // SQLite's index takes them fastest so
	var calls, terms [][]any
	for _, r := range rows {
		entry, err := rawjson.Marshal(r)
		if err != nil {
			return err
		}
		shown, ref, running := r.Shown(r.Gone), "", 0
		if r.Ref != "" {
			ref = digest(tenant, r.source, r.Ref)
		}
		if r.Decision != "" {
			if terms = append(terms, []any{r.at, termsOf(tenant, r.Origin, shown)}); r.Outcome == "" && !r.Gone {
				running = 1
			}
		}
		facts := string(rawjson.Must(shown.Facts()))
		calls = append(calls, []any{r.at, tenant, r.source, r.day, digest(r.ID), ref, facts, []byte(entry), running})
	}
	if err := database.InsertAll(ctx, tx, `calls (at, tenant, source, day, id, ref, facts, entry, running)`, calls); err != nil {
		return err
	}
	return database.InsertAll(ctx, tx, `call_terms (rowid, terms)`, terms)
}

func remove(ctx context.Context, tx *sql.Tx, keys []int64) error {
	if err := database.ExecAmong(ctx, tx, `DELETE FROM call_terms WHERE rowid IN`, keys); err != nil {
		return err
	}
	return database.ExecAmong(ctx, tx, `DELETE FROM calls WHERE at IN`, keys)
}

// giveKeys gives each row its time as its key, or else a free one soon after. So the keys' order is that of the calls.
func giveKeys(ctx context.Context, tx *sql.Tx, rows []*row) error {
	given := map[int64]bool{}
	for spread := int64(1); len(rows) > 0; spread *= 32 {
		var tried []int64
		for _, r := range rows {
			if start := max(keyOf(r.Time), 1); spread > 1 || r.at < start {
				r.at = start + rand.N(spread)
			}
			tried = append(tried, r.at)
		}
		taken, err := database.CollectAmong(ctx, tx, database.One[int64], `SELECT at FROM calls WHERE at IN`, tried)
		if err != nil {
			return err
		}
		for _, key := range taken {
			given[key] = true
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool {
			free := !given[r.at]
			given[r.at] = true
			return free
		})
	}
	return nil
}
