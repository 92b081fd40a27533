package trail

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/basisd/basisd/internal/store/database"
)

// forget takes calls out of the index, a few at a time, by a condition that fits their cursors too.
// The cursors go first, in case it is cut short, and again at the end, in case an Update has come between.
func (s *Store) forget(ctx context.Context, tenant, condition string, args ...any) error {
	where, args := ` WHERE tenant = $1`+condition, append([]any{tenant}, args...)
	for more := true; more; {
		err := s.inTurn(ctx, tenant, func(tx *sql.Tx) error {
			keys, err := database.CollectIn(ctx, tx, database.One[int64], `SELECT at FROM calls`+where+` LIMIT 1000`, args...)
			if more = len(keys) > 0; err == nil {
				_, err = tx.ExecContext(ctx, `DELETE FROM call_cursors`+where, args...)
			}
			return errors.Join(err, remove(ctx, tx, keys))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) forgetDay(ctx context.Context, tenant, source, day string) error {
	return s.forget(ctx, tenant, ` AND source = $2 AND day = $3`, source, day)
}

// Reset empties a tenant's index. The next Update makes it again.
func (s *Store) Reset(ctx context.Context, tenant string) error {
	if _, err := s.db.Exec(ctx, `DELETE FROM call_policies WHERE tenant = $1`, tenant); err != nil {
		return err
	}
	return s.forget(ctx, tenant, "")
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
	return s.inTurn(ctx, tenant, func(tx *sql.Tx) error {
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
	if err := s.forgetDay(ctx, tenant, machine, day); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `DELETE FROM shipped_days`+where, tenant, machine, day)
	return err
}

// Delete removes all that is kept of a tenant.
func (s *Store) Delete(ctx context.Context, tenant string) error {
	if err := s.Expire(ctx, tenant, lastTime.Add(time.Hour)); err != nil {
		return err
	}
	return s.Reset(ctx, tenant)
}
