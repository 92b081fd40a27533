package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	probeInterval = time.Second // for which a success stands, so that asking often costs no more writes
	probeSize     = 4096
)

// probeTimeout is how long Check waits for its write. Tests lengthen it.
var probeTimeout = 4 * time.Second

// ErrGone is from [DB.Check], when SQLite's file is no longer the one that was opened.
var ErrGone = errors.New("the database's file was deleted or replaced while it was open")

var errStalled = fmt.Errorf("a write has waited for %s: look for another program that holds the database's write lock", probeTimeout)

// health is what Check knows.
type health struct {
	file fs.FileInfo // SQLite's, as it was opened

	mu      sync.Mutex
	last    *probe
	damage  error // the first that any statement has met; only a restore mends it
	failing bool  // as last logged
}

// probe is one try at using the database, which all who ask meanwhile share.
type probe struct {
	began time.Time
	done  chan struct{}
	err   error
}

// Check fails if the database cannot be written, or is known to be damaged. It logs the reason when it begins to fail.
// Its cost does not grow with the data or with the number of callers, and it answers within seconds.
func (db *DB) Check(ctx context.Context) error {
	if db.Pool != nil {
		if err := db.Pool.Ping(ctx); err != nil {
			return err // each node logs an outage without being asked
		}
	}
	p := db.currentProbe()
	select {
	case <-p.done:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(p.began.Add(probeTimeout))): // no context ends SQLite's wait for a lock
	}
	select {
	case <-p.done:
		return db.report(p.err)
	default:
		return db.report(errStalled)
	}
}

func (db *DB) currentProbe() *probe {
	h := &db.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.last != nil {
		select {
		case <-h.last.done:
			if h.last.err == nil && time.Since(h.last.began) < probeInterval {
				return h.last
			}
		default:
			return h.last
		}
	}
	p := &probe{began: time.Now(), done: make(chan struct{})}
	h.last = p
	go func() {
		defer close(p.done)
		p.err = db.probe(context.Background())
	}()
	return p
}

// probe makes a real write that changes nothing.
func (db *DB) probe(ctx context.Context) error {
	write := `UPDATE ` + versionTable + ` SET is_applied = is_applied WHERE version_id = 1`
	if db.Pool == nil {
		write = `PRAGMA user_version = 0` // SQLite skips a row that would stay the same
		if err := cmp.Or(db.probeFolder(), db.probeTables(ctx)); err != nil {
			return err
		}
	}
	_, err := db.Exec(ctx, write)
	return err
}

// probeFolder finds what a write would not: SQLite goes on in a file that has lost its name, and reuses its log on a full disk.
func (db *DB) probeFolder() error {
	if now, err := os.Stat(db.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if !os.SameFile(now, db.health.file) {
		return fmt.Errorf("%s: %w: stop basisd, and use `basisd restore`", db.Path, ErrGone)
	}
	defer os.RemoveAll(db.Path + "-probe")
	return os.WriteFile(db.Path+"-probe", make([]byte, probeSize), 0o600)
}

// probeTables reads both ends of each table that lasts. Damage elsewhere is noted by the statement that meets it.
func (db *DB) probeTables(ctx context.Context) error {
	for _, table := range lasting {
		query := fmt.Sprintf(`SELECT (SELECT rowid FROM %s NOT INDEXED LIMIT 1), (SELECT max(rowid) FROM %[1]s)`, table)
		if err := db.QueryRow(ctx, query).Scan(new(any), new(any)); err != nil {
			return err
		}
	}
	return nil
}

// noteDamage returns its argument, and remembers it if it means that SQLite's file is damaged.
func (db *DB) noteDamage(err error) error {
	if IsDamaged(err) {
		db.health.mu.Lock()
		defer db.health.mu.Unlock()
		db.health.damage = cmp.Or(db.health.damage, fmt.Errorf("%s is damaged: stop basisd, and restore a backup: %w", db.Path, err))
	}
	return err
}

// report gives the verdict, and logs it if it has changed.
func (db *DB) report(err error) error {
	h, log := &db.health, cmp.Or(db.Log, hclog.Default())
	h.mu.Lock()
	defer h.mu.Unlock()
	if err = cmp.Or(h.damage, err); err != nil && !h.failing {
		log.Error("the database cannot be used, so the server is not ready", "error", err)
	} else if err == nil && h.failing {
		log.Warn("the database can be used again")
	}
	h.failing = err != nil
	return err
}
