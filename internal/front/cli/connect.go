package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/agents/connect"
	"github.com/basisd/basisd/internal/front/doctor"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/spf13/cobra"
)

func (a *app) connectCommand() *cobra.Command {
	var r connect.Request
	var dryRun bool
	c := &cobra.Command{
		Use:   "connect [AGENT]",
		Short: "Give an agent the workspace's tools, and put its own under the policy",
		Long: `Adds 'basisd mcp' and 'basisd hook AGENT' to the agent's settings in this
project. AGENT is one of ` + strings.Join(agents.Names(), ", ") + `.
With none, it lists the agents that it finds. Everything else in those files is
kept, and a second run changes nothing.

The settings name no path of this machine, so they can be committed. Where
basisd is not installed they block the agent's tools, unless --optional.`,
		Example:   "  basisd connect claude\n  basisd connect codex --user --dry-run\n  basisd connect gemini --remove",
		ValidArgs: agents.Names(),
		Args: func(c *cobra.Command, args []string) error {
			if len(args) == 0 && r == (connect.Request{}) {
				return nil
			}
			return oneAgent(c, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if r.Remove && r.Optional {
				return usagef("--optional has no meaning with --remove")
			}
			root, err := a.findRoot()
			switch {
			case err != nil:
				return err
			case len(args) == 0:
				return a.listAgents(root)
			}
			return a.connect(agents.Find(args[0]), root, r, dryRun)
		},
	}
	c.Flags().BoolVar(&r.User, "user", false, "edit your own settings, for every project")
	c.Flags().BoolVar(&dryRun, "dry-run", false, "show the changes as a diff, and make none")
	c.Flags().BoolVar(&r.Remove, "remove", false, "take the server and the hook out again")
	c.Flags().BoolVar(&r.Optional, "optional", false, "let the agent work unguarded where basisd is not installed")
	return c
}

func (a *app) listAgents(root string) error {
	found, err := doctor.Find(root)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		fmt.Fprintf(a.stdout, "No agent was found on your PATH or in this project's settings. basisd can connect: %s.\n",
			strings.Join(agents.Names(), ", "))
	}
	for _, f := range found {
		state := "connected"
		if problems := f.Status.Problems; len(problems) > 0 {
			state = problems[0].What + ": " + problems[0].Mend
		}
		fmt.Fprintf(a.stdout, "%-12s %s\n", f.Title, state)
	}
	return nil
}

// warnUnguarded tells someone with a fresh clone which of their agents its committed settings do not fully guard.
func (a *app) warnUnguarded(root string) {
	found, _ := doctor.Find(root)
	for _, f := range found {
		if notice := f.Notice(); notice != "" && f.Path != "" {
			fmt.Fprintln(a.stdout, notice)
		}
	}
}

func (a *app) connect(agent *agents.Agent, root string, r connect.Request, dryRun bool) error {
	project, err := connect.For(agent, root)
	if err != nil {
		return err
	}
	plan, err := project.Prepare(r)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	switch {
	case len(plan.Changes) == 0 && r.Remove:
		fmt.Fprintf(a.stdout, "Nothing to remove from these settings of %s.\n", agent.Title)
	case len(plan.Changes) == 0 && len(plan.Off) == 0:
		fmt.Fprintf(a.stdout, "%s is connected already.\n", agent.Title)
	case dryRun:
		for _, c := range plan.Changes {
			fmt.Fprint(a.stdout, strings.ReplaceAll(c.Diff(shorten(c.Path)), "\r\n", "\n"))
		}
	}
	if dryRun {
		return a.reportGaps(agent, plan)
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	for _, c := range plan.Changes {
		fmt.Fprintln(a.stdout, c.Verb(), shorten(c.Path))
	}
	p, noPlace := a.placeAt(root)
	notes := plan.Notes
	if !r.Remove {
		notes = slices.Concat(connectFirst(p, r), notes, directServers(agent, p))
	}
	if len(notes) > 0 {
		fmt.Fprintf(a.stdout, "\nNext:\n  - %s\n", strings.Join(notes, "\n  - "))
	}
	if noPlace == nil && !r.Remove {
		if !agent.Settings.Server.Bridges {
			p.builder = p.builder.WithoutRootMCPFile()
		}
		a.warnUntrusted(p)
	}
	return a.reportGaps(agent, plan)
}

// reportGaps warns of calls that the hook would miss. Missing all of them is a failure, which a script must see too.
func (a *app) reportGaps(agent *agents.Agent, plan *connect.Plan) error {
	for _, warning := range plan.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	if len(plan.Off) == 0 {
		return nil
	}
	return fmt.Errorf("the hook is switched off, so %s's own tools are not guarded until you change:\n  %s",
		agent.Title, strings.Join(plan.Off, "\n  "))
}

// directServers says how to bridge the servers that the agent would connect to itself.
func directServers(agent *agents.Agent, p place) []string {
	servers, _ := bridge.DeclaredBy(p.builder)
	direct := func(s *bridge.Client) bool {
		return !s.Skipped() && agent.Settings.Server.Leaves(s.Program().Origin.File)
	}
	if !slices.ContainsFunc(servers, direct) {
		return nil
	}
	const note = "%s connects to the other servers of .mcp.json itself. To have basisd check their input and pin their tools, " +
		"move their entries to .basis/mcp.json."
	return []string{fmt.Sprintf(note, agent.Title)}
}

// connectFirst says what is missing on our own side.
func connectFirst(p place, r connect.Request) (notes []string) {
	if doctor.OnPath("basisd") == "" {
		notes = append(notes, "Put basisd on your PATH: the agent will look for it there.")
	}
	if _, err := os.Stat(filepath.Join(p.root, ".basis")); err != nil && !r.User && !p.remembers() {
		notes = append(notes, "Run 'basisd init': this project has no tools or policy yet.")
	}
	return notes
}
