package trail

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/ship"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// MaxMachines is how many a tenant may have.
const MaxMachines = 10_000

// ErrMachines is a batch from one machine too many.
var ErrMachines = errors.New("the tenant has its limit of machines")

// arrival is a shipped line, with what can be worked out before the transaction.
type arrival struct {
	audit.Line
	record *audit.Record // nil if it is damaged
	digest string
	fault  error // in its link
}

// Receive stores all of the batches or none. It keeps each line once, however often it comes, and never replaces one.
func (s *Store) Receive(ctx context.Context, tenant string, batches []ship.Batch) error {
	slices.SortStableFunc(batches, func(a, b ship.Batch) int { return cmp.Compare(a.Machine, b.Machine) }) // so that no two deadlock
	arrivals := make([]map[string][]arrival, len(batches))
	for i, b := range batches {
		arrivals[i] = examine(b.Lines)
	}
	return s.db.Write(ctx, func(tx *sql.Tx) error {
		for i, b := range batches {
			r := receipt{tx: tx, tenant: tenant, machine: b.Machine, now: time.Now().UnixMicro()}
			if err := r.store(ctx, b, arrivals[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// examine sorts lines into their days, and checks the links within each unbroken run of them.
func examine(lines []audit.Line) map[string][]arrival {
	var (
		days    = map[string][]arrival{}
		checker audit.Checker
	)
	for i, line := range lines {
		if i > 0 && (line.Day != lines[i-1].Day || line.At != lines[i-1].End) {
			checker = audit.Checker{}
		}
		a := arrival{Line: line, record: audit.Decode(line.Text), digest: digest(string(line.Text))}
		if a.record == nil { // two damaged lines can be alike
			a.digest = digest(string(line.Text), line.At.String())
		} else if a.record.Known() != nil {
			a.record = nil
		}
		a.fault = checker.Check(line, a.record)
		days[line.Day] = append(days[line.Day], a)
	}
	return days
}

// receipt is the storing of one machine's batch.
type receipt struct {
	tx              *sql.Tx
	tenant, machine string
	now, seq        int64
}

func (r *receipt) store(ctx context.Context, b ship.Batch, days map[string][]arrival) error {
	// This also keeps out the machine's other requests until we are done.
	const contact = `INSERT INTO machines (tenant, id, host, account, contacted) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, id) DO UPDATE SET host = $3, account = $4, contacted = $5 RETURNING lines`
	if err := r.tx.QueryRowContext(ctx, contact, r.tenant, r.machine, b.Host, b.User, r.now).Scan(&r.seq); err != nil {
		return err
	}
	if r.seq == 0 {
		n, err := database.One[int](r.tx.QueryRowContext(ctx, `SELECT count(*) FROM machines WHERE tenant = $1`, r.tenant))
		if err != nil || n > MaxMachines {
			return cmp.Or(err, ErrMachines)
		}
	}
	for _, date := range slices.Sorted(maps.Keys(days)) {
		if err := r.changeDay(ctx, date, func(d *day) error { return r.storeLines(ctx, date, d, days[date]) }); err != nil {
			return err
		}
		if err := r.expectDayBefore(ctx, days[date]); err != nil {
			return err
		}
	}
	for _, f := range b.Findings {
		err := r.changeDay(ctx, f.Day, func(d *day) error {
			d.Break = cmp.Or(d.Break, "the machine reports that "+f.What)
			return nil
		})
		if err != nil {
			return err
		}
	}
	_, err := r.tx.ExecContext(ctx, `UPDATE machines SET lines = $3 WHERE tenant = $1 AND id = $2`, r.tenant, r.machine, r.seq)
	return err
}

func (r *receipt) storeLines(ctx context.Context, date string, d *day, arrivals []arrival) error {
	var digests []string
	for _, a := range arrivals {
		digests = append(digests, a.digest)
	}
	const query = `SELECT digest FROM shipped_lines WHERE tenant = $1 AND machine = $2 AND day = $3 AND digest IN`
	found, err := database.CollectAmong(ctx, r.tx, database.One[string], query, digests, r.tenant, r.machine, date)
	if err != nil {
		return err
	}
	stored := map[string]bool{}
	for _, digest := range found {
		stored[digest] = true
	}
	var rows [][]any
	for _, a := range arrivals {
		if a.fault != nil {
			d.noteBreak(a.Line, a.record, a.fault.Error())
		}
		if d.noteLink(a.Line, a.record); !d.add(a.Line, !stored[a.digest]) {
			d.noteBreak(a.Line, a.record, "does not fit what the machine shipped before: its log was rewritten")
		}
		if len(d.Spans) > maxSpans {
			return ErrScattered
		}
		if !stored[a.digest] {
			r.seq++
			rows, stored[a.digest] = append(rows, []any{r.tenant, r.machine, r.seq, date, a.digest, a.At.String(), a.Text}), true
		}
	}
	return database.InsertAll(ctx, r.tx, `shipped_lines (tenant, machine, seq, day, digest, place, line)`, rows)
}

// expectDayBefore takes a day's first record at its word about the day before, unless that is from before the machine began to ship.
func (r *receipt) expectDayBefore(ctx context.Context, arrivals []arrival) error {
	for _, a := range arrivals {
		if a.record == nil || a.record.After == "" {
			continue
		}
		const query = `SELECT count(*) FROM shipped_days WHERE tenant = $1 AND machine = $2 AND day <= $3`
		head, _ := audit.ParseHead(a.record.After)
		if earlier, err := database.One[int](r.tx.QueryRowContext(ctx, query, r.tenant, r.machine, head.Day)); earlier == 0 {
			return err
		}
		return r.changeDay(ctx, head.Day, func(d *day) error {
			if head.Offset >= d.Head.Offset {
				d.Head = head.Position
			}
			return nil
		})
	}
	return nil
}

func (r *receipt) changeDay(ctx context.Context, date string, change func(*day) error) error {
	const query = `SELECT state FROM shipped_days WHERE tenant = $1 AND machine = $2 AND day = $3`
	d := day{Version: dayVersion}
	state, err := database.One[[]byte](r.tx.QueryRowContext(ctx, query, r.tenant, r.machine, date))
	if err == nil {
		err = json.Unmarshal(state, &d)
	}
	if err == nil || errors.Is(err, sql.ErrNoRows) {
		err = change(&d)
	}
	if err != nil {
		return err
	}
	const upsert = `INSERT INTO shipped_days (tenant, machine, day, state, received) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, machine, day) DO UPDATE SET state = $4, received = $5`
	_, err = r.tx.ExecContext(ctx, upsert, r.tenant, r.machine, date, string(rawjson.Must(d)), r.now)
	return err
}

// shippedAfter returns the next of a machine's lines, as they came, and the seq of the last.
func (s *Store) shippedAfter(ctx context.Context, from source, seq int64) (lines []audit.Line, last int64, _ error) {
	const query = `SELECT seq, day, line FROM shipped_lines WHERE tenant = $1 AND machine = $2 AND seq > $3 ORDER BY seq LIMIT $4`
	rows, err := s.db.Query(ctx, query, from.tenant, from.name, seq, batchLines)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for size := 0; size < batchBytes && rows.Next(); {
		var line audit.Line
		if err := rows.Scan(&last, &line.Day, &line.Text); err != nil {
			return nil, 0, err
		}
		lines, size = append(lines, line), size+len(line.Text)
	}
	return lines, last, rows.Err()
}
