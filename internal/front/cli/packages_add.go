package cli

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
)

func (p *packager) addCommand() *cobra.Command {
	var from packages.Source
	var name string
	var tools []string
	c := &cobra.Command{
		Use:     "add URL",
		Short:   "Install a package, and lock its version",
		Example: "  basisd packages add https://git.example/platform/agent-kit --rev v1.4.0\n  basisd packages add ../kits --path go",
		Args:    cobra.ExactArgs(1),
		RunE: p.run(func(ctx context.Context, args []string) error {
			from.Git, from.Path = args[0], packages.CleanPath(from.Path)
			e := p.scope.NewEntry(cmp.Or(name, usualName(from)), from, tools)
			if problems := packages.Check(e.Name, e.Wanted).Problems("cannot add it"); len(problems) > 0 {
				return usagef("%s", problems[0].Message)
			}
			return inPackage(e, p.add(ctx, e))
		}),
	}
	c.Flags().StringVar(&from.Rev, "rev", "", "the tag, branch or commit, as `REV` (default: the highest version tag, or the main branch)")
	c.Flags().StringVar(&from.Path, "path", "", "the `FOLDER` of the repository that is the package")
	c.Flags().StringVar(&name, "name", "", "call it `NAME` (default: the last part of the path or the URL)")
	c.Flags().StringSliceVar(&tools, "tools", nil, "take only the tools that match these `GLOBS`")
	c.Flags().BoolVarP(&p.yes, "yes", "y", false, "trust its programs without being asked")
	return c
}

func usualName(from packages.Source) string {
	name := cmp.Or(from.Path, strings.TrimSuffix(strings.TrimRight(from.Git, "/"), ".git"))
	if dir, err := folders.Canonical(name); err == nil && from.Path == "" {
		name = dir
	}
	return strings.TrimLeft(strings.NewReplacer(".", "-", " ", "-").Replace(path.Base(name[strings.LastIndex(name, ":")+1:])), "-")
}

func (p *packager) add(ctx context.Context, e packages.Entry) error {
	add := func(s installer.Scope) (installer.Scope, error) {
		if s.Index(e.Name) >= 0 {
			return s, usagef("there is one of that name already: use %s, or choose another --name", e.Command("update "+e.Name))
		}
		return s.With(e)
	}
	if _, err := add(p.scope); err != nil {
		return err
	}
	added, _, err := p.Resolve(ctx, p.scope, e, e.Wanted.Rev == "")
	if err != nil {
		return err
	}
	e = added.Entry
	builder, err := p.try(added)
	if err != nil {
		return err
	}
	if err := p.Download(ctx, added); err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "%s %s has:\n", e.Name, e.Pin.Version())
	installer.Compare(p.stdout, nil, added)
	if err := p.offerConsent(ctx, added); err != nil {
		return err
	}
	// The system's would run as root, which takes a yes.
	if _, err := p.tryPrograms(ctx, builder, added, p.yes || p.trusts(added) || p.global && !p.awaitsConsent(added)); err != nil {
		return err
	}
	if err := p.save(ctx, add); err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "Added %s%s\n", e.Name, p.saved())
	p.remind(added)
	return nil
}
