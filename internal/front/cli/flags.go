package cli

import (
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/basisd/basisd/roster"
)

// flags are those that every command takes.
type flags struct {
	dir         string
	trustAll    bool
	noDiscovery bool
	noShell     bool
	readOnly    bool
	only, hide  []string
	approve     string
	logLevel    string
}

func (f *flags) register(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVarP(&f.dir, "dir", "C", "", "use the workspace at `DIR` (default: the nearest with .basis/, else the git root)")
	set.BoolVar(&f.trustAll, "trust", trustedByVariable(),
		"start the repository's programs without consent, as in CI (or BASIS_TRUST=1)")
	set.BoolVar(&f.noDiscovery, "no-discovery", false, "read none of the repository's files, nor your global ones")
	set.BoolVar(&f.noShell, "no-shell", false, "leave out the execute tool")
	set.BoolVar(&f.readOnly, "read-only", false, "offer only the built-in tools that change nothing")
	set.StringSliceVar(&f.only, "only", nil, "offer only the tools that match these `GLOBS`")
	set.StringSliceVar(&f.hide, "hide", nil, "leave out the tools that match these `GLOBS`")
	set.StringVar(&f.approve, "approve", approvePrompt, "the `ANSWER` when a hook asks: always, never, or prompt to ask a person")
	set.StringVar(&f.logLevel, "log-level", "warn", "log to stderr at this `LEVEL`: trace, debug, info, warn, error or off")
	_ = root.MarkPersistentFlagDirname("dir")
}

func trustedByVariable() bool { return os.Getenv("BASIS_TRUST") == "1" }

func (f *flags) check() error {
	if hclog.LevelFromString(f.logLevel) == hclog.NoLevel {
		return fmt.Errorf("--log-level %q: use trace, debug, info, warn, error or off", f.logLevel)
	}
	if f.approve != approveAlways && f.approve != approvePrompt && f.approve != approveNever {
		return fmt.Errorf("--approve %q: use always, prompt or never", f.approve)
	}
	return f.roster().Check()
}

func (f *flags) roster() roster.Roster {
	if f.only != nil {
		return roster.Only(f.only...).Hide(f.hide...)
	}
	return roster.Hide(f.hide...)
}
