package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/server/backup"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the data folder and its database to a file",
		Long: `Writes the data folder to FILE: its SQLite database as of one moment, the
sessions' copies, the audit logs, consent and memory. A server may be running.
FILE holds every tenant's code and conversations, so only you can read it.`,
		Example: "  basisd backup /srv/backups/basisd.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.backup(c.Context(), args[0]) },
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the place of the data folder",
		Long: `Checks a file that "basisd backup" wrote, and makes the data folder what it was
then. Stop the server first. What the folder holds now is moved to replaced/
inside it, for you to delete.`,
		Example: "  basisd restore /srv/backups/basisd.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.restore(c.Context(), args[0]) },
	}
}

// sqliteDataDir returns the data folder, unless the database is elsewhere. Then its error gives the steps to take.
func (a *app) sqliteDataDir(steps string) (string, error) {
	c, err := a.storage()
	if err == nil && c.DatabaseURL != "" {
		err = fmt.Errorf("BASIS_DATABASE_URL is set, and this command is for SQLite. With PostgreSQL, %s %s: see docs/operations.md",
			steps, c.DataDir)
	}
	return c.DataDir, err
}

func (a *app) backup(ctx context.Context, file string) error {
	if file == "-" {
		return usagef("a backup cannot go to standard output: give the name of a file")
	}
	dataDir, err := a.sqliteDataDir("run pg_dump, and then archive")
	if err != nil {
		return err
	}
	warn := func(path, why string) { fmt.Fprintf(a.stderr, "warning: %q: %s\n", path, why) }
	if err := backup.Create(ctx, dataDir, file, warn); err != nil {
		return fmt.Errorf("no backup is written: %w", err)
	}
	_, err = fmt.Fprintf(a.stdout, "Backed up %s to %s.\n", dataDir, file)
	return err
}

func (a *app) restore(ctx context.Context, file string) error {
	dataDir, err := a.sqliteDataDir("stop every node, run pg_restore into an empty database, and put the files back in")
	if err != nil {
		return err
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	restored, err := backup.Restore(ctx, dataDir, f)
	if err != nil {
		return fmt.Errorf("restore %s: %w", file, err)
	}
	fmt.Fprintf(a.stdout, "Restored %s as it was at %s.\n", dataDir, restored.Taken.Format(time.RFC3339))
	if restored.Dir != dataDir {
		fmt.Fprintf(a.stderr, "warning: the backup is of %s, and its sessions' conversations go on only at that path\n", restored.Dir)
	}
	if restored.Kept != "" {
		fmt.Fprintf(a.stdout, "What it held before is in %s: delete that when you no longer need it.\n", restored.Kept)
	}
	return nil
}
