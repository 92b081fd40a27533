package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/text/plain"
)

type listedPackage struct {
	Name  string `json:"name"`
	Scope string `json:"scope"`
	packages.Pin
	State string `json:"state"`
	Dir   string `json:"dir,omitempty"`
}

func (p *packager) listCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Show the packages that apply here, and their state",
		Example: "  basisd packages list\n  basisd packages list --json",
		Args:    cobra.NoArgs,
		RunE:    p.run(func(context.Context, []string) error { return p.list(asJSON) }),
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return c
}

func (p *packager) list(asJSON bool) error {
	scopes, list := p.place.scopes(), []listedPackage{}
	if p.global || p.system {
		scopes = []installer.Scope{p.scope}
	}
	for _, s := range scopes {
		if err := s.Err(); err != nil {
			return err
		}
		for _, e := range s.Entries {
			list = append(list, p.describe(s, e))
		}
	}
	if asJSON {
		return printJSON(map[string]any{"packages": list})
	} else if len(list) == 0 {
		fmt.Fprintln(p.stderr, "There are no packages here. `basisd packages add URL` adds one.")
		return nil
	}
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSCOPE\tVERSION\tSTATE\tSOURCE")
	for _, l := range list {
		source := strings.TrimSpace(l.Git + " " + l.Path)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.Name, l.Scope, plain.Line(l.Version()), l.State, plain.Line(source))
	}
	return table.Flush()
}

func (p *packager) describe(s installer.Scope, e packages.Entry) listedPackage {
	scope := map[conf.Scope]string{conf.Workspace: "workspace", conf.Global: "global", conf.System: "system"}[e.Origin.Scope]
	l := listedPackage{Name: e.Name, Scope: scope, Pin: e.Pin, State: "ready"}
	version, err := p.Open(e)
	if err == nil {
		l.Dir, err = version.Dir(), version.Check()
	}
	switch {
	case e.Pin.Hash == "":
		l.Source, l.State = e.Wanted, "not locked"
	case errors.Is(err, packages.ErrNotInstalled):
		l.State = "not installed"
	case err != nil:
		l.State = "damaged"
	case !version.Confirmed():
		l.State = "not confirmed"
	case s.Remembered():
		l.State = "remembered"
	case p.awaitsConsent(version):
		l.State = "not trusted"
	case len(installer.Unsupplied(version)) > 0:
		l.State = "plugin missing"
	case e.Drift() != "":
		l.State = "edited"
	}
	return l
}
