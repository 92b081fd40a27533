package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Now is the time in microseconds by PostgreSQL's clock, which is the one that all nodes share.
const Now = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`

const (
	channel       = "basisd"
	migrationLock = 0x626173697364 // "basisd"
)

// IsURL reports whether a location names PostgreSQL, and not a file.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func openPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	// Its error may quote a password, and a password with a bare @ or / ends up in what later errors quote.
	if err != nil || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		const message = "the database's URL cannot be read: write postgres://USER:PASSWORD@HOST/NAME, with odd characters percent-encoded"
		return nil, errors.New(message)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 12
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// A node that is paused inside a transaction must not keep its rows from the others.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	config.ConnConfig.RuntimeParams["lock_timeout"] = "5s"
	config.ConnConfig.Tracer = deadlines{}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	shared := stdlib.OpenDBFromPool(pool)
	db := &DB{Pool: pool, readers: shared, writer: shared}
	if err := db.Alone(ctx, func(ctx context.Context) error { return migrate(ctx, shared, goose.DialectPostgres) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), db.Close())
	}
	return db, nil
}

func (db *DB) connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, db.Pool.Config().ConnConfig)
}

// Alone runs a change to PostgreSQL's tables while no other node is making one.
func (db *DB) Alone(ctx context.Context, change func(context.Context) error) error {
	conn, err := db.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx)) //nolint:errcheck // which gives up the lock
	// Waiting inside the server would hold a snapshot, which an index that is being built concurrently waits for in turn.
	for got := false; ; time.Sleep(50 * time.Millisecond) {
		if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, migrationLock).Scan(&got); err != nil {
			return err
		}
		if got {
			return change(unhurried(ctx))
		}
	}
}

// Notify sends a few thousand bytes to every node that is listening at this moment.
func (db *DB) Notify(ctx context.Context, message string) error {
	_, err := db.Pool.Exec(ctx, `SELECT pg_notify($1, $2)`, channel, message)
	return err
}

// Listen hears what nodes notify, until ctx ends. It misses what is sent while the connection is down.
func (db *DB) Listen(ctx context.Context, hear func(message string)) {
	for ctx.Err() == nil {
		if conn, err := db.connect(ctx); err == nil {
			for _, err = conn.Exec(ctx, "LISTEN "+channel); err == nil; {
				var n *pgconn.Notification
				if n, err = conn.WaitForNotification(ctx); err == nil {
					hear(n.Payload)
				}
			}
			_ = conn.Close(ctx)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// IsDown reports whether an error means that PostgreSQL could not be reached, so that the same may work later.
func IsDown(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Lost; stopping or starting; out of connections; a lock that a paused node holds; having been that node.
		codes := []string{"08", "57P", "53300", "55P03", "25P03"}
		return slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(refusal.Code, code) })
	}
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return unreachable || cut || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
