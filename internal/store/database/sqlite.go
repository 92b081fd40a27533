package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/basisd/basisd/internal/process/flock"
)

const (
	// NORMAL syncs at checkpoints only. Every streamed word is a commit, and could not wait for the disk.
	// The size limit gives back the space that a large write has taken in the log.
	settings = "_txlock=immediate&_pragma=" + lockWait + "&_pragma=" + overwrite + "&_pragma=foreign_keys(1)" +
		"&_pragma=synchronous(NORMAL)&_pragma=journal_size_limit(8388608)"
	lockWait  = "busy_timeout(30000)"
	overwrite = "secure_delete(ON)"

	maxReaders   = 4
	smallestPage = 512
)

var errForeign = errors.New("it is not a database of basisd's: move it away, and a new one will be made")

// Open opens the SQLite database at path, or the PostgreSQL one if that is a URL.
// It makes a file and its folder if need be, for their owner alone.
func Open(ctx context.Context, path string) (*DB, error) {
	if IsURL(path) {
		return openPostgres(ctx, path)
	}
	db, err := open(ctx, path)
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code() == sqlite3.SQLITE_NOTADB {
		err = errForeign
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func open(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Neither migrating nor the switch to WAL is safe in two processes at once.
	unlock, err := flock.Folder(ctx, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := checkNotRestoring(path); err != nil {
		return nil, err
	}
	if err := create(path); err != nil {
		return nil, err
	}
	db := connect(path)
	if err = prepare(ctx, db.writer, path); err == nil {
		db.release, err = Hold(path) // only now, so that nothing is left beside a file that is not ours
	}
	if err == nil {
		db.health.file, err = os.Stat(path)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// IsFull reports whether a write failed for want of space.
func IsFull(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && (cause.Code() == sqlite3.SQLITE_FULL || cause.Code()&0xff == sqlite3.SQLITE_IOERR) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IsDamaged reports whether a statement has met damage in SQLite's file.
func IsDamaged(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && (cause.Code()&0xff == sqlite3.SQLITE_CORRUPT || cause.Code()&0xff == sqlite3.SQLITE_NOTADB)
}

// create makes a missing file. It never opens one that is there: closing that would drop this process's SQLite locks.
func create(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, nil, 0o600)
	}
	// SQLite would take a file of one byte for an empty one, and write over it.
	if err == nil && (!info.Mode().IsRegular() || 0 < info.Size() && info.Size() < smallestPage) {
		return errForeign
	}
	return err
}

// connect gives the writers one connection, so that they queue for it instead of sleeping in SQLite's busy handler.
func connect(path string) *DB {
	name := (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String()
	writer, readers := sql.OpenDB(connector(name)), sql.OpenDB(connector(name+"&_pragma=query_only(1)"))
	writer.SetMaxOpenConns(1)
	readers.SetMaxOpenConns(maxReaders)
	readers.SetMaxIdleConns(maxReaders)
	return &DB{Path: path, readers: readers, writer: writer}
}

// connector makes connections that leave the -wal and -shm files behind, the first of them empty.
// Else the database could not be opened on a full disk, even to delete what fills it.
type connector string

func (connector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(string(c))
	if err != nil {
		return nil, err
	}
	if _, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func checkOurs(ctx context.Context, db *sql.DB) error {
	var foreign bool
	const query = `SELECT count(*) > 0 AND sum(name = $1) = 0 FROM sqlite_schema`
	if err := db.QueryRowContext(ctx, query, versionTable).Scan(&foreign); err != nil {
		return err
	}
	if foreign {
		return errForeign
	}
	return nil
}

// prepare changes nothing until it knows that the file is ours, and of a version that we can use.
func prepare(ctx context.Context, db *sql.DB, path string) error {
	if err := checkOurs(ctx, db); err != nil {
		return err
	}
	if err := migrate(ctx, db, goose.DialectSQLite3); err != nil {
		return err
	}
	// A restored backup may be open to others.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Chmod(path+suffix, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	return err
}
