package trail

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Policy is one that a machine has judged calls by.
type Policy struct {
	Project string // the workspace's folder's name, which is what two machines' checkouts share
	Digest  string
	Last    time.Time

	Newer        string // the digest of one that another machine has gone on to from this
	Same, Others int    // how many of the project's machines have this one, and how many another
}

type policyKey struct{ project, digest string }

func notePolicies(ctx context.Context, tx *sql.Tx, from source, records []*audit.Record) error {
	type use struct {
		rules string
		last  int64
	}
	uses := map[policyKey]use{}
	for _, r := range records {
		if !r.Begins() || r.PolicyDigest == "" {
			continue
		}
		key, at := policyKey{digest: plain.Cut(r.PolicyDigest, 100)}, keyOf(r.Time)/1000
		if from.origin == Machines {
			key.project = plain.Cut(path.Base(r.Workspace), 100)
		}
		u := uses[key]
		if u.last = max(u.last, at); r.Rules != nil {
			u.rules = string(rawjson.Must(r.Rules))
		}
		uses[key] = u
	}
	const upsert = `INSERT INTO call_policies AS p (tenant, source, project, digest, rules, last_used)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, source, project, digest) DO UPDATE SET
		rules = CASE WHEN p.rules = '' THEN $5 ELSE p.rules END,
		last_used = CASE WHEN $6 > p.last_used THEN $6 ELSE p.last_used END`
	for key, u := range uses {
		if _, err := tx.ExecContext(ctx, upsert, from.tenant, from.name, key.project, key.digest, u.rules, u.last); err != nil {
			return err
		}
	}
	return nil
}

// rules returns the names of each policy's rules, by its digest.
func (s *Store) rules(ctx context.Context, tenant string) (map[string][]string, error) {
	all := map[string][]string{}
	err := database.Each(ctx, s.db, func(r database.Row) (err error) {
		var digest, list string
		var names []string
		if err = r.Scan(&digest, &list); err == nil {
			err = json.Unmarshal([]byte(list), &names)
		}
		all[digest] = names
		return err
	}, `SELECT DISTINCT digest, rules FROM call_policies WHERE tenant = $1 AND rules <> ''`, tenant)
	return all, err
}

// policies returns each machine's latest policy for each of its projects, the one last used first.
func (s *Store) policies(ctx context.Context, tenant string) (map[string][]*Policy, error) {
	type use struct {
		Policy
		machine string
	}
	uses, err := database.Collect(ctx, s.db, func(r database.Row) (u use, _ error) {
		var last int64
		err := r.Scan(&u.machine, &u.Project, &u.Digest, &last)
		u.Last = time.UnixMicro(last)
		return u, err
	}, `SELECT source, project, digest, last_used FROM call_policies
		WHERE tenant = $1 AND project <> '' ORDER BY last_used DESC`, tenant)

	latest, current := map[string][]*Policy{}, map[[2]string]*Policy{} // the second by machine and project
	moves := map[[2]policyKey]time.Time{}                              // when a machine last went from one to another that it still has
	for _, u := range uses {
		if now := current[[2]string{u.machine, u.Project}]; now == nil {
			current[[2]string{u.machine, u.Project}], latest[u.machine] = &u.Policy, append(latest[u.machine], &u.Policy)
		} else if move := [2]policyKey{u.key(), now.key()}; u.Last.After(moves[move]) {
			moves[move] = u.Last
		}
	}
	compare(slices.Collect(maps.Values(current)), moves)
	return latest, err
}

func (p *Policy) key() policyKey { return policyKey{p.Project, p.Digest} }

// compare sets the machines' current policies against each other. Where machines have gone both ways, the later move counts.
func compare(current []*Policy, moves map[[2]policyKey]time.Time) {
	inProject, alike, successors := map[string]int{}, map[policyKey]int{}, map[policyKey]policyKey{}
	for _, p := range current {
		inProject[p.Project]++
		alike[p.key()]++
	}
	for move, at := range moves {
		from, to := move[0], move[1]
		if at.After(moves[[2]policyKey{to, from}]) && at.After(moves[[2]policyKey{from, successors[from]}]) {
			successors[from] = to
		}
	}
	for _, p := range current {
		p.Newer, p.Same, p.Others = successors[p.key()].digest, alike[p.key()], inProject[p.Project]-alike[p.key()]
	}
}
