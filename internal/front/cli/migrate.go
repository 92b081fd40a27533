package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/store/database"
	"github.com/basisd/basisd/internal/store/eventstore"
	"github.com/spf13/cobra"
)

func (a *app) migrateCommand() *cobra.Command {
	var to string
	c := &cobra.Command{
		Use:   "migrate --to URL",
		Short: "Move the tenants and conversations to PostgreSQL",
		Long: `Copies the data folder's database into an empty one on PostgreSQL, all or
nothing. Stop the server first. The file keeps all its rows, and the copies and
audit logs stay in the data folder, which every node must mount at the same path.`,
		Example: "  PGPASSWORD=… basisd migrate --to postgres://basisd@db.example/basisd",
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			if !database.IsURL(to) {
				return errors.New("give --to a URL that starts with postgres://")
			}
			return nil
		}),
		RunE: func(c *cobra.Command, _ []string) error { return a.migrate(c.Context(), to) },
	}
	c.Flags().StringVar(&to, "to", "", "the `URL` of the database to fill")
	return c
}

func (a *app) migrate(ctx context.Context, url string) error {
	dataDir, err := folders.Data()
	if err != nil {
		return err
	}
	path := filepath.Join(dataDir, database.Name)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is nothing to move: %w", err)
	}
	from, err := database.Open(ctx, path)
	if err != nil {
		return err
	}
	defer from.Close()
	store, err := eventstore.New(ctx, from)
	if err != nil {
		return err
	}
	all, err := store.List(ctx, "")
	if i := slices.IndexFunc(all, func(c agent.Conversation) bool { return c.Status == agent.Running }); i >= 0 {
		return fmt.Errorf("conversation %s has a run going: stop it, and the server, first", all[i].ID)
	} else if err != nil {
		return err
	}
	to, err := database.Open(ctx, url)
	if err != nil {
		return err
	}
	defer to.Close()
	rows, err := from.CopyTo(ctx, to)
	if err == nil {
		const format = "Copied tenants: %d, sessions: %d, conversations: %d, events: %d.\nNow set BASIS_DATABASE_URL to that URL.\n"
		_, err = fmt.Fprintf(a.stdout, format,
			rows["tenants"], rows["sessions"], rows["conversations"], rows["events"])
	}
	return err
}
