package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
	"github.com/basisd/basisd/internal/text/spell"
)

// packager is one run of `basisd packages`.
type packager struct {
	*app
	installer.Installer
	global, system, yes bool

	place place
	scope installer.Scope // the one that the flags choose
}

func (a *app) packagesCommand() *cobra.Command {
	p := &packager{app: a}
	c := &cobra.Command{
		Use:   "packages",
		Short: "Install a team's tools, plugins and policy from git",
		Long: `A package is a git repository, or a folder in one, with files such as tools.yaml
and hooks.yaml. packages.yaml names the packages, and packages.lock holds the
exact version of each: commit both. Only these commands fetch anything.`,
		Example: "  basisd packages add https://git.example/platform/agent-kit\n  basisd packages sync\n  basisd packages update",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.PersistentFlags().BoolVar(&p.global, "global", false, "work on your own packages, which apply in every workspace")
	c.PersistentFlags().BoolVar(&p.system, "system", false, "work on those of every user of this machine")
	c.AddCommand(p.addCommand(), p.syncCommand(), p.updateCommand(), p.removeCommand(), p.listCommand())
	return c
}

// run wraps a subcommand's work.
func (p *packager) run(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) (err error) {
		switch {
		case p.global && p.system:
			return usagef("give --global or --system, not both")
		case p.noDiscovery:
			return usagef("--no-discovery would hide the packages: leave it out")
		}
		if p.place, err = p.here(); err != nil {
			return err
		}
		p.Installer = p.installer(p.place)
		scopes := p.place.scopes()
		switch p.scope = scopes[len(scopes)-1]; {
		case p.system:
			p.scope = scopes[0]
		case p.global && scopes[1].Lock.Scope != conf.Global:
			_, err := folders.Config()
			return err
		case p.global:
			p.scope = scopes[1]
		}
		if p.system && c.Name() != "list" {
			if err := installer.PrepareSystem(); err != nil {
				return err
			}
		}
		if err := p.scope.Err(); err != nil {
			return err
		}
		return work(c.Context(), args)
	}
}

// scopes returns all whose packages apply here: the system's, the user's, those of the workspaces around this one, and its own.
func (p place) scopes() []installer.Scope {
	scopes := []installer.Scope{installer.Read(folders.System, conf.System, nil)}
	if dir, err := folders.Config(); err == nil {
		scopes = append(scopes, installer.Read(dir, conf.Global, nil))
	}
	for _, h := range p.hooks {
		var remembered *conf.File
		if h.Lock.Remembered {
			remembered = h.Lock.File
		}
		scopes = append(scopes, installer.Read(filepath.Join(h.Root, ".basis"), conf.Workspace, remembered))
	}
	return scopes
}

func (a *app) installer(p place) installer.Installer {
	var shown int64
	received := func(size int64) {
		if size>>20 > shown && isTerminal(os.Stderr) { // and not while it stands still, when git may be asking something
			fmt.Fprintf(os.Stderr, "%d MiB\r", size>>20)
		}
		shown = size >> 20
	}
	return installer.Installer{DataDir: p.dataDir, Log: a.stderr, Received: received, Terminal: isTerminal(os.Stdin)}
}

func (p *packager) find(name string) (packages.Entry, error) {
	if i := p.scope.Index(name); i >= 0 {
		return p.scope.Entries[i], nil
	}
	var names []string
	for _, s := range p.place.scopes() {
		if i := s.Index(name); i >= 0 {
			return packages.Entry{}, usagef("package %q belongs to %s: see %s", name, s.Dir, s.Entries[i].Command("list"))
		}
	}
	for _, e := range p.scope.Entries {
		names = append(names, e.Name)
	}
	if len(names) == 0 {
		return packages.Entry{}, usagef("there are no packages in %s", p.scope.Dir)
	}
	return packages.Entry{}, usagef("there is no package %.80q: %s", name, spell.Hint(name, names))
}

// inPackage says which package an error is about.
func inPackage(e packages.Entry, err error) error {
	if _, located := errors.AsType[*host.ConfigError](err); err == nil || located {
		return err
	}
	return fmt.Errorf("package %q: %w", e.Name, err)
}

// save changes the scope's files, and says which packages that brings back into them.
func (p *packager) save(ctx context.Context, change func(installer.Scope) (installer.Scope, error)) error {
	before, remembered := p.scope.Entries, p.scope.Remembered()
	if err := p.scope.Save(ctx, change); err != nil {
		return err
	}
	p.scope = p.scope.Again()
	for _, e := range before {
		if remembered && p.scope.Index(e.Name) >= 0 {
			const format = "%s was only remembered here. It is now in both files, so its tools apply too: %s takes it out.\n"
			fmt.Fprintf(p.stdout, format, e.Name, e.Command("remove "+e.Name))
		}
	}
	return nil
}

// saved ends the sentence that tells of a change.
func (p *packager) saved() string {
	if p.scope.Lock.Scope != conf.Workspace {
		return " in " + p.scope.Dir + "."
	}
	return fmt.Sprintf(". Commit %s and %s.", shorten(p.scope.ManifestPath()), packages.Lock)
}

func (p *packager) removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"rm"},
		Short:   "Take a package out, with its tools and its hooks",
		Example: "  basisd packages remove agent-kit",
		Args:    cobra.ExactArgs(1),
		RunE: p.run(func(ctx context.Context, args []string) error {
			name := args[0]
			_, err := p.find(name)
			if err != nil && !slices.ContainsFunc(p.scope.Unlisted, func(e packages.Entry) bool { return e.Name == name }) {
				return err
			}
			if err := p.save(ctx, func(s installer.Scope) (installer.Scope, error) { return s.Without(name) }); err != nil {
				return err
			}
			fmt.Fprintf(p.stdout, "Removed %s%s\n", name, p.saved())
			return nil
		}),
	}
}
