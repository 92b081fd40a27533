package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
	"github.com/spf13/cobra"
)

type runFlags struct {
	modelFlags
	asJSON bool
	resume string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	c := &cobra.Command{
		Use:   "run [PROMPT|-]",
		Short: "Run an agent in the workspace",
		Long: `Gives a model the prompt and the workspace's tools, and goes on until it has
answered. Every call is judged by the hooks and logged. The model's text goes to
stdout, and a line for each call to stderr. With - or no prompt, it is read from
stdin. "/NAME ARGUMENTS" uses a template or a skill.

The conversation is stored as it goes. Ctrl-C stops it cleanly, and --resume
takes it up again: with a new prompt, or with none to finish the last one.`,
		Example: `  basisd run "why does TestParse fail?" --read-only` + "\n" + `  git diff | basisd run --deadline 5m` + "\n" + `  basisd run --resume 3f9a "now mend it"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("give the prompt as one argument, in quotes")
			}
			return f.check()
		},
		RunE: func(c *cobra.Command, args []string) error { return a.run(c.Context(), f, args) },
	}
	f.register(c)
	c.Flags().BoolVar(&f.asJSON, "json", false, "print each event as a line of JSON")
	c.Flags().StringVar(&f.resume, "resume", "", "go on with the conversation that has this `ID`, or the start of it")
	return c
}

func readPrompt(ctx context.Context, args []string) (string, error) {
	switch {
	case len(args) > 0 && args[0] != "-":
		return args[0], nil
	case len(args) == 0 && isTerminal(os.Stdin):
		return "", nil
	}
	prompt, err := readStdin(ctx, tool.MaxInput+1)
	return string(prompt), err
}

func (a *app) run(ctx context.Context, f runFlags, args []string) error {
	prompt, err := readPrompt(ctx, args)
	if err != nil {
		return err
	}
	if prompt == "" && f.resume == "" {
		return usagef(`there is no prompt: give one, as in: basisd run "what does this project do?"`)
	}
	store, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if f.resume != "" {
		stored, err := findConversation(ctx, store, f.resume)
		if err != nil {
			return err
		}
		f.resume = stored.ID
	}
	p, err := a.here()
	if err != nil {
		return err
	}
	if err := a.offerTrust(ctx, p); err != nil {
		return err
	}
	a.warnUntrusted(p)
	w, err := f.apply(p, store).Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()

	options := host.RunOptions{Budget: f.budget}
	if a.approve == approvePrompt {
		options.Approver = a.askAtTerminal
	}
	var session *agent.Session
	if f.resume == "" {
		session, err = w.Prepare(options)
	} else {
		session, err = w.Resume(ctx, f.resume, options)
	}
	if err != nil {
		return err
	}
	return a.converse(ctx, session, prompt, f.asJSON)
}

// converse makes one run, and shows it. A reader that has gone cancels it.
func (a *app) converse(ctx context.Context, session *agent.Session, prompt string, asJSON bool) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	show := (&narrator{text: dataOut(), notes: a.stderr, screen: &a.screen}).tell
	if asJSON {
		show = func(e agent.Event) error { return printJSON(e) }
	}
	report, err := session.Send(ctx, prompt, func(e agent.Event) {
		if err := show(e); err != nil {
			cancel(err)
		}
	})
	again := fmt.Sprintf("to go on: basisd run --resume %s", session.ID())
	switch report.Status {
	case agent.OK:
		return nil
	case agent.Stopped:
		return &exitError{exitBound, fmt.Sprintf("stopped by %s; %s", report.StoppedBy, again)}
	case agent.Cancelled:
		return fmt.Errorf("cancelled; %s", again)
	case agent.Failed:
		return fmt.Errorf("%w\n%s", err, again)
	}
	if errors.Is(err, agent.ErrNoPrompt) {
		return usagef("%v", err)
	}
	return cmp.Or(err, context.Cause(ctx))
}
