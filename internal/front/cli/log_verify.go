package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plural"
)

type verifyFlags struct{ since, tenant, head string }

func (a *app) logVerifyCommand() *cobra.Command {
	var f verifyFlags
	c := &cobra.Command{
		Use:   "verify",
		Short: "Check that no record was changed, removed or put in",
		Long: `Checks the hash chain of your whole audit log, and exits with 1 if it is broken.
Whoever can write the log can also rewrite the whole chain. To rule that out,
keep the head that this prints on another machine, and give it as --head later.`,
		Example: "  basisd log verify\n  basisd log verify --since 7d",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.verifyLog(c.Context(), f) },
	}
	c.Flags().StringVar(&f.since, "since", "", "only the days since `T`: 90m, 7d, 2026-01-31 or an RFC 3339 time")
	c.Flags().StringVar(&f.tenant, "tenant", "", "check the log of the tenant with this `ID` instead")
	c.Flags().StringVar(&f.head, "head", "", "also check that the log still has this `HEAD`, which was kept elsewhere")
	return c
}

func (a *app) verifyLog(ctx context.Context, f verifyFlags) error {
	since, err := parseSince(f.since, time.Now())
	if err != nil {
		return err
	}
	var kept []audit.Head
	if f.head != "" {
		head, err := audit.ParseHead(strings.TrimSpace(f.head))
		if err != nil {
			return usagef("--head: %v", err)
		}
		kept = append(kept, head)
	}
	dataDir, err := folders.Data()
	if err != nil {
		return err
	}
	dirs := []string{audit.Dir(dataDir)}
	if f.tenant != "" {
		if _, err := os.Stat(tenancy.Dir(dataDir, f.tenant)); errors.Is(err, fs.ErrNotExist) { // or a slip in its name would pass
			return usagef("the tenant %q has no log in %s", f.tenant, dataDir)
		}
		dirs = tenancy.Logs(dataDir, f.tenant)
	}
	if len(dirs) > 1 && kept != nil {
		return usagef("--head is of one log, and this tenant has one for each node: set BASIS_DATA_DIR to %s or the like, without --tenant",
			filepath.Dir(dirs[1]))
	}
	breaks := 0
	for _, dir := range dirs {
		v, err := audit.Verify(ctx, dir, since, kept...)
		if err != nil {
			return err
		}
		for _, b := range v.Breaks {
			fmt.Fprintln(a.stdout, b)
		}
		if breaks += len(v.Breaks); len(v.Breaks) == 0 {
			a.printVerified(dir, v, kept != nil)
		}
	}
	if breaks > 0 {
		return fmt.Errorf("the log is not as it was written: its chain is broken on %s", plural.Count(breaks, "day"))
	}
	return nil
}

func (a *app) printVerified(dir string, v audit.Verification, hasHead bool) {
	say := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintf(a.stdout, format+"\n", args...)
		}
	}
	say(true, "%s: %s in %s.", dir, plural.Count(v.Chained+v.Unchained, "record"), plural.Count(v.Days, "day"))
	say(v.Chained > 0, "The chain is intact.")
	say(hasHead, "It has the head that you gave.")
	say(v.Unchained > 0, "Unchained: %s, which an older basisd wrote.", plural.Count(v.Unchained, "record"))
	say(v.Torn > 0, "Torn: %s, as a full disk or a crash leaves them.", plural.Count(v.Torn, "line"))
	say(v.Expired != "", "Retention has deleted the days up to %s.", v.Expired)
	say(v.Head.Day != "", "Head: %s", v.Head)
}
