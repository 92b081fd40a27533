package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/sqlstore"
	"github.com/basisd/basisd/internal/folders"
	"github.com/basisd/basisd/internal/plain"
	"github.com/spf13/cobra"
)

func (a *app) sessionsCommand() *cobra.Command {
	var asJSON, all bool
	c := &cobra.Command{
		Use:     "sessions",
		Short:   "List, show and remove stored conversations",
		Long:    "Lists this workspace's conversations, the last changed first. Wherever an ID is asked for, its start will do.",
		Example: "  basisd sessions\n  basisd sessions show 3f9a\n  basisd run --resume 3f9a",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.listSessions(c.Context(), all, asJSON) },
	}
	c.Flags().BoolVar(&asJSON, "json", false, `print {"sessions": […]}`)
	c.Flags().BoolVar(&all, "all", false, "every workspace, not just this one")
	show := sessionCommand("show", "Show a conversation", func(ctx context.Context, store agent.Store, c agent.Conversation) error {
		return a.showSession(ctx, store, c, asJSON)
	})
	show.Flags().BoolVar(&asJSON, "json", false, "print each event as a line of JSON, with every output whole")
	c.AddCommand(show, sessionCommand("rm", "Remove a conversation for good", func(ctx context.Context, store agent.Store, c agent.Conversation) error {
		return store.Delete(ctx, c.ID)
	}))
	return c
}

// sessionCommand is a command that acts on one conversation.
func sessionCommand(name, short string, act func(context.Context, agent.Store, agent.Conversation) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short, Example: "  basisd sessions " + name + " 3f9a", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			store, err := openStore(c.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			found, err := findConversation(c.Context(), store, args[0])
			if err != nil {
				return err
			}
			return act(c.Context(), store, found)
		},
	}
}

func openStore(ctx context.Context) (*sqlstore.Store, error) {
	dataDir, err := folders.Data()
	if err != nil {
		return nil, err
	}
	return sqlstore.Open(ctx, filepath.Join(dataDir, "basisd.db"))
}

// findConversation takes an id, or the start of just one.
func findConversation(ctx context.Context, store agent.Store, id string) (agent.Conversation, error) {
	if c, err := store.Get(ctx, id); !errors.Is(err, agent.ErrNotFound) {
		return c, err
	}
	all, err := store.List(ctx, "")
	switch all = slices.DeleteFunc(all, func(c agent.Conversation) bool { return id == "" || !strings.HasPrefix(c.ID, id) }); {
	case err != nil:
		return agent.Conversation{}, err
	case len(all) == 0:
		return agent.Conversation{}, usagef("there is no conversation %.80q: `basisd sessions --all` lists them", id)
	case len(all) > 1:
		return agent.Conversation{}, usagef("%d conversations start with %q: give more of the id", len(all), id)
	}
	return all[0], nil
}

func (a *app) listSessions(ctx context.Context, all, asJSON bool) error {
	root, err := a.findRoot()
	if err != nil {
		return err
	}
	if all {
		root = ""
	}
	store, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	list, err := store.List(ctx, root)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(map[string]any{"sessions": append([]agent.Conversation{}, list...)})
	case len(list) == 0:
		fmt.Fprintln(a.stderr, "There are no conversations here. `basisd run` starts one.")
		return nil
	}
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUPDATED\tSTATUS\tTOKENS\tTITLE")
	for _, c := range list {
		title := plain.Cut(c.Title, 60)
		if all {
			title += "  (" + plain.Line(c.Workspace) + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", c.ID, c.Updated.Local().Format(time.DateTime), c.Status, c.Usage.Total(), title)
	}
	return table.Flush()
}

func (a *app) showSession(ctx context.Context, store agent.Store, c agent.Conversation, asJSON bool) error {
	show := (&narrator{text: a.stdout, notes: a.stdout, screen: &a.screen, prompts: true}).tell
	if asJSON {
		show = func(e agent.Event) error { return printJSON(e) }
	}
	for e, err := range agent.Events(ctx, store, c.ID, 0) {
		if err == nil {
			err = show(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
