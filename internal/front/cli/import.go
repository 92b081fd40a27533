package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/front/tasks"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/tools/command"
)

func (a *app) importCommand() *cobra.Command {
	var yes bool
	c := &cobra.Command{
		Use:   "import FILE",
		Short: "Declare the tasks of a Makefile, package.json, justfile or Taskfile as tools",
		Long: `Reads the file without running it, shows the tools that it would add to .basis/,
and asks. It trusts the tools that it adds, and changes no other entry.`,
		Example: "  basisd import Makefile\n  basisd import web/package.json --yes",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.importTasks(c.Context(), args[0], yes) },
	}
	c.Flags().BoolVarP(&yes, "yes", "y", false, "agree without being asked")
	return c
}

func (a *app) importTasks(ctx context.Context, file string, yes bool) error {
	if a.noDiscovery {
		return usagef("import edits the repository's files, so it cannot be used with --no-discovery")
	}
	p, err := a.here()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(a.dir, file)); err == nil && !filepath.IsAbs(file) {
		file = filepath.Join(a.dir, file)
	}
	list, err := tasks.Read(p.root, file)
	if errors.Is(err, tasks.ErrFormat) {
		return usagef("%s: %v", file, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	taken, err := p.toolNames()
	if err != nil {
		return err
	}
	before := p.toolsFile()
	after, added, err := list.Declare(before, taken)
	if err != nil {
		return err
	}
	for _, note := range list.Notes {
		fmt.Fprintln(a.stdout, plain.Line(note))
	}
	if len(added) == 0 {
		fmt.Fprintf(a.stdout, "%s has no new task to declare.\n", file)
		return nil
	}

	entries := a.showTools(p, after, added)
	switch {
	case len(after.Problems) > 0:
		return fmt.Errorf("%s gives a tool that is not valid, so nothing was declared: %s", file, after.Problems[0].Message)
	case yes:
	case !isTerminal(os.Stdin):
		return usagef("there is no terminal to ask at: read the list above, then run it again with --yes")
	case !a.confirm(ctx, os.Stdin, "Declare and trust them?"):
		return errors.New("nothing was declared")
	}
	if !bytes.Equal(p.toolsFile().Text, before.Text) {
		return fmt.Errorf("nothing was declared, because %s has changed meanwhile: run it again", shorten(before.Path))
	}
	if err := after.Save(); err != nil {
		return err
	}
	if err := p.grant(entries); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Declared and trusted %s in %s.\n", plural.Count(len(added), "tool"), shorten(after.Path))
	return nil
}

// toolsFile returns the repository's tools file, which may be one that is not there yet.
func (p place) toolsFile() *conf.File {
	f := conf.Find(filepath.Join(p.root, ".basis"), "tools", conf.Workspace)
	f.Path = cmp.Or(f.Path, filepath.Join(p.root, ".basis", "tools.yaml"))
	return f
}

// toolNames returns the names in use, as far as they can be known without starting a plugin.
func (p place) toolNames() ([]string, error) {
	report, err := p.builder.Inspect()
	if err != nil {
		return nil, err
	}
	if len(report.Errors) > 0 {
		return nil, &host.ConfigError{Problems: report.Errors}
	}
	return report.Tools, nil
}

// showTools prints the named tools of a file with all that consent to them covers, and returns that.
func (a *app) showTools(p place, f *conf.File, names []string) (entries []host.Entry) {
	fmt.Fprintf(a.stdout, "%s would get these tools, which run as you:\n\n", plain.Line(shorten(f.Path)))
	site := launch.Site{Root: p.root}
	for _, t := range command.Read(site, f) {
		if !slices.Contains(names, t.Spec().Name) {
			continue
		}
		e := host.Entry(site.Consent(t.Program()))
		fmt.Fprintf(a.stdout, "%s: %s\n", e.Name, plain.Cut(t.Spec().Description, 100))
		for _, term := range e.Terms {
			fmt.Fprintf(a.stdout, "    %s\n", plain.Line(term))
		}
		entries = append(entries, e)
	}
	fmt.Fprintln(a.stdout)
	return entries
}
