package trail

import (
	"context"
	"database/sql"
	"encoding/json"
	"path"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Policy is one that a machine has judged calls by.
type Policy struct {
	Project     string // the workspace's folder's name, which is what two machines' checkouts share
	Digest      string
	First, Last time.Time

	// Newer is the digest of the project's policy on other machines, if that came into use after this one did.
	Newer string
}

type policyKey struct{ project, digest string }

func notePolicies(ctx context.Context, tx *sql.Tx, from source, records []*audit.Record) error {
	type use struct {
		rules       string
		first, last int64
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
		u, seen := uses[key]
		if u.last = max(u.last, at); !seen || at < u.first {
			u.first = at
		}
		if r.Rules != nil {
			u.rules = string(rawjson.Must(r.Rules))
		}
		uses[key] = u
	}
	const upsert = `INSERT INTO call_policies AS p (tenant, source, project, digest, rules, first_used, last_used)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, source, project, digest) DO UPDATE SET
		rules = CASE WHEN p.rules = '' THEN $5 ELSE p.rules END,
		first_used = CASE WHEN $6 < p.first_used THEN $6 ELSE p.first_used END,
		last_used = CASE WHEN $7 > p.last_used THEN $7 ELSE p.last_used END`
	for key, u := range uses {
		if _, err := tx.ExecContext(ctx, upsert, from.tenant, from.name, key.project, key.digest, u.rules, u.first, u.last); err != nil {
			return err
		}
	}
	return nil
}

// rules returns the names of each policy's rules, by its digest.
func (s *Store) rules(ctx context.Context, tenant string) (map[string][]string, error) {
	all := map[string][]string{}
	_, err := database.Collect(ctx, s.db, func(r database.Row) (names []string, err error) {
		var digest, list string
		if err = r.Scan(&digest, &list); err == nil {
			err = json.Unmarshal([]byte(list), &names)
		}
		all[digest] = names
		return nil, err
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
		var first, last int64
		err := r.Scan(&u.machine, &u.Project, &u.Digest, &first, &last)
		u.First, u.Last = time.UnixMicro(first), time.UnixMicro(last)
		return u, err
	}, `SELECT source, project, digest, first_used, last_used FROM call_policies
		WHERE tenant = $1 AND project <> '' ORDER BY last_used DESC`, tenant)

	began := map[policyKey]time.Time{} // on any machine
	for _, u := range uses {
		if key := (policyKey{u.Project, u.Digest}); began[key].IsZero() || u.First.Before(began[key]) {
			began[key] = u.First
		}
	}
	latest, seen, newest := map[string][]*Policy{}, map[[2]string]bool{}, map[string]policyKey{}
	for _, u := range uses {
		if seen[[2]string{u.machine, u.Project}] {
			continue
		}
		seen[[2]string{u.machine, u.Project}], latest[u.machine] = true, append(latest[u.machine], &u.Policy)
		if key := (policyKey{u.Project, u.Digest}); began[key].After(began[newest[u.Project]]) {
			newest[u.Project] = key
		}
	}
	for _, policies := range latest {
		for _, p := range policies {
			if digest := newest[p.Project].digest; digest != p.Digest {
				p.Newer = digest
			}
		}
	}
	return latest, err
}
