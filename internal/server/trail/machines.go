package trail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
)

// Machine is one account's log on one computer, as far as it has been shipped.
type Machine struct {
	ID, Host, User string
	Contacted      time.Time
	Head           audit.Head // zero until it has shipped a line
	Policies       []*Policy
	Problems       []Problem

	chained bool // one of the days so far was
}

// Problem is a gap or a break in one day of a machine's log.
type Problem struct {
	Day, What string
	Gap       bool // shipping the log again may close it
}

// Outdated reports whether the machine was last seen on an old policy in any project.
func (m *Machine) Outdated() bool {
	return slices.ContainsFunc(m.Policies, func(p *Policy) bool { return p.Newer != "" })
}

// Odd reports whether, in any project, more of the other machines have another policy than have the machine's.
func (m *Machine) Odd() bool {
	return slices.ContainsFunc(m.Policies, func(p *Policy) bool { return p.Others > p.Same })
}

// Machines lists a tenant's: first those with problems, then those on an old or odd policy, and otherwise by host.
func (s *Store) Machines(ctx context.Context, tenant string) ([]*Machine, error) {
	policies, err := s.policies(ctx, tenant)
	if err != nil {
		return nil, err
	}
	byID := map[string]*Machine{}
	machines, err := database.Collect(ctx, s.db, func(r database.Row) (*Machine, error) {
		m, contacted := new(Machine), int64(0)
		err := r.Scan(&m.ID, &m.Host, &m.User, &contacted)
		m.Contacted, m.Policies, byID[m.ID] = time.UnixMicro(contacted), policies[m.ID], m
		return m, err
	}, `SELECT id, host, account, contacted FROM machines WHERE tenant = $1 ORDER BY host, account, id`, tenant)
	if err != nil {
		return nil, err
	}
	err = database.Each(ctx, s.db, func(r database.Row) error {
		var (
			id, date string
			state    []byte
			d        day
		)
		err := errors.Join(r.Scan(&id, &date, &state), json.Unmarshal(state, &d))
		if m := byID[id]; m != nil {
			m.note(date, d)
		}
		return err
	}, `SELECT machine, day, state FROM shipped_days WHERE tenant = $1 ORDER BY machine, day`, tenant)
	slices.SortStableFunc(machines, func(a, b *Machine) int { return cmp.Compare(b.urgency(), a.urgency()) })
	return machines, err
}

func (m *Machine) note(date string, d day) {
	if p := d.problem(m.chained); p.What != "" {
		p.Day = date
		m.Problems = append(m.Problems, p)
	}
	m.chained = m.chained || d.Chained != nil
	if len(d.Spans) > 0 {
		m.Head = audit.Head{Day: date, Position: d.Spans[len(d.Spans)-1].End}
	}
}

func (m *Machine) urgency() int {
	switch {
	case len(m.Problems) > 0:
		return 2
	case m.Outdated(), m.Odd():
		return 1
	}
	return 0
}

// Shipped counts a tenant's machines, and the lines that they have shipped. It costs little to ask.
func (s *Store) Shipped(ctx context.Context, tenant string) (machines int, lines int64, err error) {
	const query = `SELECT count(*), CAST(coalesce(sum(lines), 0) AS BIGINT) FROM machines WHERE tenant = $1`
	err = s.db.QueryRow(ctx, query, tenant).Scan(&machines, &lines)
	return machines, lines, err
}
