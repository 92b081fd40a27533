package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/config/repo"
	"github.com/basisd/basisd/internal/server/copies"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/eventstore"
	"github.com/basisd/basisd/internal/text/plain"
)

// stored is a conversation and, if it works on a private copy, its session.
type stored struct {
	agent.Conversation
	Kind string `json:"workspace_kind"`

	store   *eventstore.Store
	session *tenancy.Session
}

func (a *app) sessionsCommand() *cobra.Command {
	var asJSON, all bool
	list := func(c *cobra.Command, _ []string) error { return a.listSessions(c.Context(), all, asJSON) }
	c := &cobra.Command{
		Use:   "sessions",
		Short: "List, show, diff and remove stored conversations",
		Long: `Lists this workspace's conversations, and yours on private copies, the last
changed first. Wherever an ID is asked for, its start will do.`,
		Example: "  basisd sessions\n  basisd sessions show 3f9a\n  basisd sessions diff 3f9a | git --work-tree=. apply",
		Args:    cobra.NoArgs,
		RunE:    list,
	}
	c.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON: for show, each event as a line, with every output whole")
	c.PersistentFlags().BoolVar(&all, "all", false, "list every workspace's and tenant's")
	c.AddCommand(
		&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the conversations", Example: "  basisd sessions list --all",
			Args: cobra.NoArgs, RunE: list,
		},
		a.sessionCommand("show", "Show a conversation", func(ctx context.Context, c stored) error { return a.showSession(ctx, c, asJSON) }),
		a.sessionCommand("diff", "Print a private copy's changes, for git apply", func(ctx context.Context, c stored) error {
			if c.session == nil {
				return usagef("that conversation worked in place, in %s: use git diff there", c.Workspace)
			}
			if in, _ := repo.Of(c.Workspace); c.Kind == string(copies.Path) && in.Top != "" && in.Top != c.Workspace {
				a.log.Warn("the source is inside a repository, where a plain git apply skips every file: " +
					"run `git --work-tree=. apply` in " + c.Workspace)
			}
			return c.session.Diff(ctx, dataOut())
		}),
		a.sessionCommand("rm", "Remove a conversation for good, with its copy", func(ctx context.Context, c stored) error {
			if c.session == nil {
				return c.store.Delete(ctx, c.ID)
			}
			return c.session.Delete(ctx)
		}),
	)
	return c
}

func (a *app) sessionCommand(name, short string, act func(context.Context, stored) error) *cobra.Command {
	return a.serviceCommand("sessions "+name+" 3f9a", short, func(ctx context.Context, s *tenancy.Service, id string) error {
		found, err := findStored(ctx, s, id)
		if err != nil {
			return err
		}
		return act(ctx, found)
	})
}

func withSession(ctx context.Context, s *tenancy.Service, c agent.Conversation) (stored, error) {
	n, err := s.Session(ctx, tenancy.Operator, "", c.ID)
	if tenancy.CodeOf(err) == tenancy.NotFound {
		return stored{c, "in_place", s.Store(), nil}, nil
	} else if err != nil {
		return stored{}, err
	}
	c.Workspace = n.Workspace
	return stored{c, n.Kind, s.Store(), n}, nil
}

// findStored takes an id, or the start of just one.
func findStored(ctx context.Context, s *tenancy.Service, id string) (stored, error) {
	if c, err := s.Store().Get(ctx, id); err == nil {
		return withSession(ctx, s, c)
	}
	all, err := s.Store().List(ctx, "")
	switch all = slices.DeleteFunc(all, func(c agent.Conversation) bool { return id == "" || !strings.HasPrefix(c.ID, id) }); {
	case err != nil:
		return stored{}, err
	case len(all) == 0:
		if left, _ := s.Remains(ctx, id); id != "" && len(left) == 1 {
			return stored{agent.Conversation{ID: left[0].ID}, left[0].Kind, s.Store(), left[0]}, nil
		}
		return stored{}, usagef("there is no conversation %.80q: `basisd sessions --all` lists them", id)
	case len(all) > 1:
		return stored{}, usagef("%d conversations start with %q: give more of the id", len(all), id)
	}
	return withSession(ctx, s, all[0])
}

func (a *app) listSessions(ctx context.Context, all, asJSON bool) error {
	root, err := a.findRoot()
	if err != nil {
		return err
	}
	s, err := a.openService(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	conversations, err := s.Store().List(ctx, "")
	list, ownCopies := []stored{}, tenancy.Dir(s.DataDir, tenancy.DevTenant)+"/"
	for _, c := range conversations {
		if err == nil && (all || c.Workspace == root || strings.HasPrefix(c.Workspace, ownCopies)) {
			var found stored
			found, err = withSession(ctx, s, c)
			list = append(list, found)
		}
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(map[string]any{"sessions": list})
	case len(list) == 0:
		fmt.Fprintln(a.stderr, "There are no conversations here. `basisd run` starts one.")
		return nil
	}
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUPDATED\tSTATUS\tTOKENS\tTITLE")
	for _, c := range list {
		title := plain.Cut(c.Title, 60)
		if c.session != nil && c.Workspace == "" {
			title += "  (a copy that began empty)"
		} else if c.session != nil {
			title += "  (a copy of " + plain.Line(c.Workspace) + ")"
		} else if all {
			title += "  (" + plain.Line(c.Workspace) + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", c.ID, c.Updated.Local().Format(time.DateTime), c.Status, c.Usage.Total(), title)
	}
	return table.Flush()
}

func (a *app) showSession(ctx context.Context, c stored, asJSON bool) error {
	show := (&narrator{text: a.stdout, notes: a.stdout, screen: &a.screen, prompts: true}).tell
	if asJSON {
		show = func(e agent.Event) error { return printJSON(e) }
	}
	for e, err := range agent.Events(ctx, c.store, c.ID, 0) {
		if err == nil {
			err = show(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
