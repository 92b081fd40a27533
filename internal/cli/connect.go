package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/connect"
	"github.com/spf13/cobra"
)

func (a *app) connectCommand() *cobra.Command {
	var r connect.Request
	var dryRun bool
	c := &cobra.Command{
		Use:   "connect AGENT",
		Short: "Give an agent the workspace's tools, and put its own under the policy",
		Long: `Adds 'basisd mcp' and 'basisd hook AGENT' to the agent's settings in this
project. AGENT is claude, codex, gemini or cursor. Everything else in those
files is kept, and a second run changes nothing.

The settings name no path of this machine, so they can be committed. Where
basisd is not installed they block the agent's tools, unless --optional.`,
		Example:   "  basisd connect claude\n  basisd connect codex --user --dry-run\n  basisd connect gemini --remove",
		ValidArgs: connect.Agents(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(connect.Agents(), args[0]) {
				return fmt.Errorf("name one agent: %s", strings.Join(connect.Agents(), ", "))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			r.Agent = args[0]
			if r.Remove && r.Optional {
				return usagef("--optional has no meaning with --remove")
			}
			if r.Root, err = a.findRoot(); err != nil {
				return err
			}
			return a.connect(r, dryRun)
		},
	}
	c.Flags().BoolVar(&r.User, "user", false, "edit your own settings, for every project")
	c.Flags().BoolVar(&dryRun, "dry-run", false, "show the changes as a diff, and make none")
	c.Flags().BoolVar(&r.Remove, "remove", false, "take the server and the hook out again")
	c.Flags().BoolVar(&r.Optional, "optional", false, "let the agent work unguarded where basisd is not installed")
	return c
}

func (a *app) connect(r connect.Request, dryRun bool) error {
	plan, err := connect.Prepare(r)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	switch {
	case len(plan.Changes) == 0 && r.Remove:
		fmt.Fprintf(a.stdout, "Nothing to remove from these settings of %s.\n", plan.Title)
	case len(plan.Changes) == 0 && len(plan.Off) == 0:
		fmt.Fprintf(a.stdout, "%s is connected already.\n", plan.Title)
	case dryRun:
		for _, c := range plan.Changes {
			fmt.Fprint(a.stdout, strings.ReplaceAll(c.Diff(shorten(c.Path)), "\r\n", "\n"))
		}
		return a.reportGaps(plan)
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	for _, c := range plan.Changes {
		fmt.Fprintln(a.stdout, c.Verb(), shorten(c.Path))
	}
	notes := plan.Notes
	if !r.Remove {
		notes = append(connectFirst(r), notes...)
	}
	if len(notes) > 0 {
		fmt.Fprintf(a.stdout, "\nNext:\n  - %s\n", strings.Join(notes, "\n  - "))
	}
	if p, err := a.placeAt(r.Root); err == nil && !r.Remove {
		a.warnUntrusted(p)
	}
	return a.reportGaps(plan)
}

// reportGaps warns of calls that the hook would miss. Missing all of them is a failure, which a script must see too.
func (a *app) reportGaps(plan *connect.Plan) error {
	for _, warning := range plan.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	if len(plan.Off) == 0 {
		return nil
	}
	return fmt.Errorf("the hook is switched off, so %s's own tools are not guarded until you change:\n  %s", plan.Title, strings.Join(plan.Off, "\n  "))
}

// connectFirst says what is missing on our own side.
func connectFirst(r connect.Request) (notes []string) {
	installed := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, "basisd"))
		return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
	})
	if !installed {
		notes = append(notes, "Put basisd on your PATH: the agent will look for it there.")
	}
	if _, err := os.Stat(filepath.Join(r.Root, ".basis")); err != nil && !r.User {
		notes = append(notes, "Run 'basisd init': this project has no tools or policy yet.")
	}
	return notes
}
