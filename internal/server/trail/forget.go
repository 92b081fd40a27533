package trail

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
)

// forgetting is a cursor's done while its calls are being taken out. If that is cut short, the next Update sees it and goes on.
const forgetting = -1

// forget takes calls out of the index, a few at a time, by a condition that fits their cursors too.
func (s *Store) forget(ctx context.Context, tenant string, deadline time.Time, condition string, args ...any) error {
	where, args := ` WHERE tenant = $1`+condition, append([]any{tenant}, args...)
	for more := true; more; {
		err := s.write(ctx, tenant, func(tx *sql.Tx) error {
			keys, err := database.CollectIn(ctx, tx, database.One[int64], `SELECT at FROM calls`+where+` LIMIT 1000`, args...)
			if err != nil {
				return err
			}
			cursors := `DELETE FROM call_cursors`
			if more = len(keys) > 0; more {
				cursors = fmt.Sprint(`UPDATE call_cursors SET newer = 0, done = `, forgetting)
			}
			if _, err = tx.ExecContext(ctx, cursors+where, args...); err != nil {
				return err
			}
			return remove(ctx, tx, keys)
		})
		if err != nil {
			return err
		} else if more && isPast(deadline) {
			return errOutOfTime
		}
	}
	return nil
}

func (s *Store) forgetDay(ctx context.Context, tenant, source, day string, deadline time.Time) error {
	return s.forget(ctx, tenant, deadline, ` AND source = $2 AND day = $3`, source, day)
}

// Reset empties a tenant's index. The next Update makes it again.
func (s *Store) Reset(ctx context.Context, tenant string) error {
	if _, err := s.db.Exec(ctx, `DELETE FROM call_policies WHERE tenant = $1`, tenant); err != nil {
		return err
	}
	return s.forget(ctx, tenant, time.Time{}, "")
}

// Expire deletes the shipped days of which nothing has come since a time, and the machines that have been silent as long.
func (s *Store) Expire(ctx context.Context, tenant string, before time.Time) error {
	days, err := database.Collect(ctx, s.db, func(r database.Row) (k cursorKey, _ error) {
		err := r.Scan(&k.source, &k.day)
		return k, err
	}, `SELECT machine, day FROM shipped_days WHERE tenant = $1 AND received < $2`, tenant, before.UnixMicro())
	if err != nil {
		return err
	}
	for _, k := range days {
		if err := s.expireDay(ctx, tenant, k.source, k.day); err != nil {
			return err
		}
	}
	return s.write(ctx, tenant, func(tx *sql.Tx) error {
		const silent = `FROM machines WHERE tenant = $1 AND contacted < $2`
		for _, statement := range []string{
			`DELETE FROM call_cursors WHERE tenant = $1 AND source IN (SELECT id ` + silent + `)`,
			`DELETE FROM call_policies WHERE tenant = $1 AND last_used < $2
				AND source NOT IN (SELECT machine FROM shipped_days WHERE tenant = $1)`,
			`DELETE ` + silent,
		} {
			if _, err := tx.ExecContext(ctx, statement, tenant, before.UnixMicro()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) expireDay(ctx context.Context, tenant, machine, day string) error {
	const where = ` WHERE tenant = $1 AND machine = $2 AND day = $3`
	for deleted := int64(1); deleted > 0; {
		var err error
		const some = `DELETE FROM shipped_lines` + where + ` AND digest IN (SELECT digest FROM shipped_lines` + where + ` LIMIT 1000)`
		if deleted, err = s.db.Exec(ctx, some, tenant, machine, day); err != nil {
			return err
		}
	}
	if err := s.forgetDay(ctx, tenant, machine, day, time.Time{}); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `DELETE FROM shipped_days`+where, tenant, machine, day)
	return err
}

// Delete removes all that is kept of a tenant.
func (s *Store) Delete(ctx context.Context, tenant string) error {
	if err := s.Expire(ctx, tenant, audit.LastTime.Add(time.Hour)); err != nil {
		return err
	}
	return s.Reset(ctx, tenant)
}
