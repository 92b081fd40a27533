package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) tenantsCommand() *cobra.Command {
	var asJSON bool
	list := func(c *cobra.Command, _ []string) error { return a.listTenants(c.Context(), asJSON) }
	c := &cobra.Command{
		Use:     "tenants",
		Short:   "List and manage the server's tenants",
		Long:    "Works on the data folder, whether or not a server is running on it.",
		Example: "  basisd tenants\n  basisd tenants create acme --root /srv/code --token-budget 5000000",
		Args:    cobra.NoArgs,
		RunE:    list,
	}
	c.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	showKey := func(kind, id, key string, err error) error {
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(map[string]string{"id": id, "api_key": key})
		}
		fmt.Fprintf(a.stderr, "The %s of %s, which is not shown again:\n", kind, id)
		_, err = fmt.Fprintln(a.stdout, key)
		return err
	}

	var given tenancy.Settings
	const short = "Add a tenant, and print its key"
	create := a.serviceCommand("tenants create acme", short, func(ctx context.Context, s *tenancy.Service, id string) error {
		if id == tenancy.PlaygroundTenant {
			return usagef("a playground makes that tenant itself: change it with `basisd tenants set playground`")
		}
		key, err := s.CreateTenant(ctx, tenancy.Operator, id, a.absolute(given))
		return showKey("key", id, key, err)
	})
	var set *cobra.Command
	const changes = "Change the settings that are given. A list takes the place of the old one"
	set = a.serviceCommand("tenants set acme --max-runs 8", changes, func(ctx context.Context, s *tenancy.Service, id string) error {
		t, err := s.Tenant(ctx, tenancy.Operator, id)
		if id == tenancy.PlaygroundTenant { // so that its caps can be set before it opens
			t, err = s.Provide(ctx, id)
		}
		if err != nil {
			return err
		}
		change(&t.Settings, a.absolute(given), set.Flags())
		return t.Save(ctx)
	})
	for _, set := range []*pflag.FlagSet{create.Flags(), set.Flags()} {
		set.StringArrayVar(&given.Roots, "root", nil, "a `FOLDER` that it may copy from; repeat it for more")
		set.StringArrayVar(&given.GitPrefixes, "git-prefix", nil, "a `URL` that it may clone under; repeat it for more")
		set.StringArrayVar(&given.Demos, "demo", nil, "a demo's `NAME` that it may open in a playground; repeat it for more")
		set.IntVar(&given.TokenBudget, "token-budget", 0, "the `N` tokens that it may spend in all (0, as at first, is no cap)")
		set.IntVar(&given.MaxSessions, "max-sessions", 0, "the `N` sessions that it may have (at first, 100)")
		set.IntVar(&given.MaxRuns, "max-runs", 0, "the `N` runs that it may have going (at first, 4)")
	}
	c.AddCommand(create, set,
		&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the tenants", Example: "  basisd tenants list --json",
			Args: cobra.NoArgs, RunE: list,
		},
		a.tenantCommand("key", "End a tenant's key, and print a new one", func(ctx context.Context, t *tenancy.Tenant) error {
			key, err := t.NewKey(ctx)
			return showKey("key", t.ID, key, err)
		}),
		a.tenantCommand("ship-key", "End a tenant's key that can only ship logs, and print a new one",
			func(ctx context.Context, t *tenancy.Tenant) error {
				key, err := t.NewShipKey(ctx)
				return showKey("shipping key", t.ID, key, err)
			}),
		a.tenantCommand("reindex", "Make a tenant's index of calls again, from its records",
			func(ctx context.Context, t *tenancy.Tenant) error {
				return t.Reindex(ctx)
			}),
		a.tenantCommand("rm", "Remove a tenant for good, with its sessions and its audit log",
			func(ctx context.Context, t *tenancy.Tenant) error {
				return t.Delete(ctx)
			}),
	)
	return c
}

// absolute takes roots as a shell's user means them. An empty value empties its list.
func (a *app) absolute(s tenancy.Settings) tenancy.Settings {
	for _, list := range []*[]string{&s.Roots, &s.GitPrefixes, &s.Demos} {
		*list = slices.DeleteFunc(*list, func(value string) bool { return value == "" })
	}
	for i, root := range s.Roots {
		s.Roots[i], _ = filepath.Abs(root) // an empty one is refused later
		if _, err := os.Stat(root); err != nil {
			a.log.Warn(fmt.Sprintf("the root %s is not there", s.Roots[i]))
		}
	}
	return s
}

func change(s *tenancy.Settings, to tenancy.Settings, flags *pflag.FlagSet) {
	for name, apply := range map[string]func(){
		"root": func() { s.Roots = to.Roots }, "git-prefix": func() { s.GitPrefixes = to.GitPrefixes },
		"demo": func() { s.Demos = to.Demos }, "token-budget": func() { s.TokenBudget = to.TokenBudget },
		"max-sessions": func() { s.MaxSessions = to.MaxSessions }, "max-runs": func() { s.MaxRuns = to.MaxRuns },
	} {
		if flags.Changed(name) {
			apply()
		}
	}
}

// serviceCommand is a command that takes one id. Its example names it.
func (a *app) serviceCommand(example, short string, act func(ctx context.Context, s *tenancy.Service, id string) error) *cobra.Command {
	return &cobra.Command{
		Use: strings.Fields(example)[1] + " ID", Short: short, Example: "  basisd " + example,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one id, as in: basisd %s", example)
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			s, err := a.openService(c.Context())
			if err != nil {
				return err
			}
			defer s.Close()
			return act(c.Context(), s, args[0])
		},
	}
}

func (a *app) tenantCommand(name, short string, act func(context.Context, *tenancy.Tenant) error) *cobra.Command {
	return a.serviceCommand("tenants "+name+" acme", short, func(ctx context.Context, s *tenancy.Service, id string) error {
		t, err := s.Tenant(ctx, tenancy.Operator, id)
		if err != nil {
			return err
		}
		return act(ctx, t)
	})
}

func (a *app) listTenants(ctx context.Context, asJSON bool) error {
	s, err := a.openService(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	tenants, err := s.Tenants(ctx, tenancy.Operator)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(map[string]any{"tenants": append([]*tenancy.Tenant{}, tenants...)})
	case len(tenants) == 0:
		fmt.Fprintln(a.stderr, "There are no tenants. `basisd tenants create ID` adds one.")
		return nil
	}
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSESSIONS\tTOKENS\tSOURCES")
	for _, t := range tenants {
		u, err := t.Usage(ctx)
		if err != nil {
			return err
		}
		spent := strings.TrimSuffix(fmt.Sprintf("%d of %d", u.Tokens, u.TokenBudget), " of 0")
		sources := plain.Line(strings.Join(slices.Concat(t.Roots, t.GitPrefixes), " "))
		fmt.Fprintf(table, "%s\t%d of %d\t%s\t%s\n", t.ID, u.Sessions, t.MaxSessions, spent, sources)
	}
	return table.Flush()
}
