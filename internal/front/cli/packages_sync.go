package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/front/installer"
)

func (p *packager) syncCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "sync",
		Short: "Install exactly what the lock says",
		Long: `Installs the workspace's packages and your own, and mends any whose files have
changed. It fetches only what is missing, and never changes the lock.`,
		Example: "  basisd packages sync\n  basisd packages sync --trust   # in CI",
		Args:    cobra.NoArgs,
		RunE:    p.run(func(ctx context.Context, _ []string) error { return p.sync(ctx) }),
	}
	c.Flags().BoolVarP(&p.yes, "yes", "y", false, "trust their programs without being asked")
	return c
}

func (p *packager) sync(ctx context.Context) error {
	scopes := []installer.Scope{p.scope}
	if !p.global && !p.system {
		scopes = p.place.scopes()
	}
	var errs []error
	for _, s := range scopes {
		if err := s.Err(); err != nil {
			errs = append(errs, err)
			continue
		}
		for _, e := range s.Entries {
			errs = append(errs, inPackage(e, p.syncOne(ctx, s, e))) // one that fails holds up no other
		}
	}
	if len(errs) == 0 {
		fmt.Fprintln(p.stdout, "There are no packages here. `basisd packages add URL` adds one.")
	}
	return errors.Join(errs...)
}

func (p *packager) syncOne(ctx context.Context, s installer.Scope, e packages.Entry) error {
	if e.Origin.Scope == conf.System && !p.system { // not ours to install, but it can keep the workspace shut
		installed, err := p.Open(e)
		if err == nil {
			err = installed.Check()
		}
		if err != nil {
			return fmt.Errorf("%w, as root", err)
		}
		fmt.Fprintf(p.stdout, "%s %s is installed for the system.\n", e.Name, e.Pin.Version())
		return nil
	}
	installed, err := p.Sync(ctx, s, e)
	if err != nil {
		return err
	}
	if err := p.Download(ctx, installed); err != nil {
		return err
	}
	if err := p.offerConsent(ctx, installed); err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "%s %s is installed.\n", e.Name, e.Pin.Version())
	if drift := e.Drift(); drift != "" {
		p.log.Warn(drift)
	}
	p.remind(installed)
	return nil
}
