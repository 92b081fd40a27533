package database

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

const versionTable = "basisd_migrations"

// A migration that has been released is never edited: add another. One that the two databases cannot share has a file for each.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the tables up to date, or refuses those of a later version.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	provider, err := migrator(ctx, db, dialect)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// migrator fails for tables of a later version.
func migrator(ctx context.Context, db *sql.DB, dialect goose.Dialect) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	others := map[goose.Dialect]string{goose.DialectSQLite3: "*.postgres.sql", goose.DialectPostgres: "*.sqlite.sql"}
	foreign, _ := fs.Glob(files, others[dialect])
	provider, err := goose.NewProvider(dialect, db, files,
		goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true), goose.WithExcludeNames(foreign))
	if err != nil {
		return nil, err
	}
	found, known, err := provider.GetVersions(ctx)
	if err != nil {
		return nil, err
	}
	if found > known {
		return nil, fmt.Errorf("a newer basisd wrote it (its version is %d, and this one knows up to %d): upgrade basisd", found, known)
	}
	return provider, nil
}
