// Package cli is the basisd command line: a file for each command, and what they share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/tracing/export"
	"github.com/basisd/basisd/tool"
)

// The exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
	exitBound  = 3
	exitDenied = 4
)

// app is one run of the program.
type app struct {
	flags
	stdout io.Writer // for our own words; data goes to os.Stdout as it is
	stderr io.Writer
	log    hclog.Logger
	screen sync.Mutex // held while a person is asked, so that nothing else is written
	ran    bool       // the command line was understood
	flush  func()     // sends the spans that are left; may be nil
}

// Main runs the command line and returns its exit code.
func Main(args []string) int {
	if os.Getpid() == 1 {
		code, err := child.Init()
		if err != nil {
			fmt.Fprintln(os.Stderr, "basisd:", err)
			return 1
		}
		return code
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends us at once

	a := &app{stdout: plain.Writer{To: os.Stdout}, stderr: plain.Writer{To: os.Stderr}}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.flush != nil {
		defer a.flush()
	}
	if err == nil {
		return 0
	}
	if !a.ran {
		err = usagef("%v\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	if _, isConfig := errors.AsType[*host.ConfigError](err); isConfig {
		fmt.Fprintln(a.stderr, err) // bare, so that editors can follow file:line
	} else if err.Error() != "" {
		fmt.Fprintln(a.stderr, "basisd:", err)
	}
	return exitCode(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "basisd",
		Short: "Define and govern a coding agent's tools",
		Long: `basisd is the one place where a coding agent's tools are defined and governed.
A repository declares commands in .basis/, teams ship plugins, and hooks can
veto every call, whichever agent makes it.

Exit codes: 0 done; 1 the tool or the run failed, or the workspace did not open;
2 wrong invocation, unknown tool or invalid input; 3 a bound ended the run;
4 denied.`,
		Example:           "  basisd init\n  basisd tools\n  basisd mcp",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.start() },
	}
	a.register(root)
	root.AddCommand(
		a.initCommand(), a.importCommand(), a.checkCommand(), a.trustCommand(), a.packagesCommand(), a.toolsCommand(), a.callCommand(),
		a.mcpCommand(), a.connectCommand(), a.hookCommand(), a.doctorCommand(), a.policyCommand(), a.approveCommand(), a.logCommand(),
		a.runCommand(), a.sessionsCommand(), a.acpCommand(), a.devCommand(), a.serveCommand(), a.tenantsCommand(), a.migrateCommand(),
		a.backupCommand(), a.restoreCommand(), a.pluginCommand(), a.serversCommand(),
		a.versionCommand(),
	)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(basisd completion bash)\n  basisd completion fish > ~/.config/fish/completions/basisd.fish"
		completion.RunE = func(c *cobra.Command, _ []string) error { return c.Help() } // without it, an unknown shell is no error
	}
	return root
}

func (a *app) start() error {
	if err := a.flags.check(); err != nil {
		return err
	}
	a.log = hclog.New(&hclog.LoggerOptions{Output: a.stderr, Level: hclog.LevelFromString(a.logLevel), DisableTime: true})
	a.ran, a.flush = true, export.Start(version(), a.log)
	return nil
}

// exitError carries its own exit code. With no message, all has been said already.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Sprintf(format, args...)}
}

func exitCode(err error) int {
	if e, ok := errors.AsType[*exitError](err); ok {
		return e.code
	}
	refusal, refused := errors.AsType[*tenancy.Error](err)
	_, misnamed := errors.AsType[*host.UnknownBundleError](err)
	if misnamed || refused && (refusal.Code == tenancy.BadRequest || refusal.Code == tenancy.NotFound) {
		return exitUsage
	}
	switch host.OutcomeOf(tool.Result{}, err) {
	case host.Denied:
		return exitDenied
	case host.Unknown, host.Invalid:
		return exitUsage
	}
	return exitFailed
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
