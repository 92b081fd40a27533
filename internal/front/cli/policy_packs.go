package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/policy/packs"
	"github.com/basisd/basisd/internal/text/spell"
)

func (a *app) packsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "packs [NAME]",
		Short: "List the built-in packs of rules, or print one",
		Long: `Turn a pack on with {pack: NAME} in a hooks file. A pack prints as a hooks file,
so you can copy a rule from it, and change that.`,
		Example:   "  basisd policy packs\n  basisd policy packs git",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: packs.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listPacks()
			}
			p, ok := packs.Find(args[0])
			if !ok {
				return usagef("there is no pack %.64q: %s", args[0], spell.Hint(args[0], packs.Names()))
			}
			_, err := dataOut().Write(p.Text)
			return err
		},
	}
}

func listPacks() error {
	table := tabwriter.NewWriter(dataOut(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PACK\tRULES\tGUARDS AGAINST")
	for _, name := range packs.Names() {
		p, _ := packs.Find(name)
		fmt.Fprintf(table, "%s\t%d\t%s\n", name, len(p.Rules), p.Summary)
	}
	return table.Flush()
}
