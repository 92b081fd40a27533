package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/text/ident"
)

const (
	leaseLife = 12 * time.Second
	renewal   = leaseLife / 4
)

// leases are locks that machines can share. One lapses unless it is renewed, and every append
// checks its token, so a node that was only paused finds that it can write no more.
type leases struct {
	db *database.DB

	mu       sync.Mutex
	tokens   map[string]string // to the conversation
	renewing bool
}

func (l *leases) take(ctx context.Context, id string) (token string, release func(), err error) {
	const claim = `UPDATE conversations SET lease = $2, lease_until = ` + database.Now + ` + $3
		WHERE id = $1 AND lease_until < ` + database.Now
	token = ident.New()
	taken, err := l.db.Exec(ctx, claim, id, token, leaseLife.Microseconds())
	if err == nil && taken == 0 {
		if _, err = l.held(ctx, id); err == nil {
			err = agent.ErrBusy
		}
	}
	if err != nil {
		return "", nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tokens[token] = id; !l.renewing {
		l.renewing = true
		time.AfterFunc(renewal, l.renew)
	}
	return token, func() {
		l.mu.Lock()
		delete(l.tokens, token)
		l.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), renewal)
		defer cancel()
		// If this fails, it lapses.
		_, _ = l.db.Exec(ctx, `UPDATE conversations SET lease = '', lease_until = 0 WHERE id = $1 AND lease = $2`, id, token)
	}, nil
}

// renew renews all of this node's leases in one statement.
func (l *leases) renew() {
	l.mu.Lock()
	tokens, ids := slices.Collect(maps.Keys(l.tokens)), slices.Collect(maps.Values(l.tokens))
	if l.renewing = len(tokens) > 0; l.renewing {
		time.AfterFunc(renewal, l.renew)
	}
	l.mu.Unlock()
	if len(tokens) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewal)
	defer cancel()
	const extend = `UPDATE conversations SET lease_until = ` + database.Now + ` + $3 WHERE id = ANY ($1) AND lease = ANY ($2)`
	_, _ = l.db.Exec(ctx, extend, ids, tokens, leaseLife.Microseconds()) // there are three more tries before one lapses
}

func (l *leases) held(ctx context.Context, id string) (held bool, err error) {
	err = l.db.QueryRow(ctx, `SELECT lease_until >= `+database.Now+` FROM conversations WHERE id = $1`, id).Scan(&held)
	if errors.Is(err, sql.ErrNoRows) {
		err = agent.ErrNotFound
	}
	return held, err
}
