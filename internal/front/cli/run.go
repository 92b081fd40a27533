package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/tool"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type runFlags struct {
	hostingFlags
	tenancy.Order
	asJSON  bool
	resume  string
	confine bool // a flag asks something of the sandbox
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	c := &cobra.Command{
		Use:   "run [BUNDLE] [PROMPT|-]",
		Short: "Run an agent, in place or on a private copy",
		Long: `Gives a model the prompt and the workspace's tools, and goes on until it has
answered. Every call is judged by the hooks and logged. The model's text goes to
stdout, and a line for each call to stderr. What is piped in follows the prompt.
"/NAME ARGUMENTS" uses a template or a skill. A BUNDLE is a kind of agent, such
as code-reviewer, test-writer or repo-explainer.

With --workspace it works on a sandboxed copy, and "basisd sessions diff" gives
its changes as a patch.

The conversation is stored as it goes. Ctrl-C stops it cleanly, and --resume
takes it up again: with a new prompt, or with none to finish the last one.`,
		Example: `  basisd run "why does TestParse fail?" --read-only
  git diff | basisd run code-reviewer "review this"
  basisd run test-writer "cover the store" --workspace demo:notes-api
  basisd run --resume 3f9a "now mend it"`,
		Args: func(c *cobra.Command, args []string) error {
			switch given := c.Flags().Changed; {
			case len(args) > 2:
				return errors.New("give the prompt as one argument, in quotes")
			case given("resume") && f.resume == "" || given("workspace") && f.Workspace == "":
				return errors.New("--resume and --workspace cannot be empty")
			case given("resume") && given("workspace"):
				return errors.New("a conversation keeps its workspace: leave out --workspace")
			case given("ref") && !given("workspace"):
				return errors.New("--ref needs a --workspace that is a git URL")
			}
			return f.check(c)
		},
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 2 || len(args) == 1 && a.isBundle(args[0]) {
				f.Bundle, args = args[0], args[1:]
			}
			c.Flags().Visit(func(flag *pflag.Flag) { f.confine = f.confine || strings.HasPrefix(flag.Name, "sandbox") })
			return a.run(c.Context(), f, args, repeatable(c.Flags()))
		},
	}
	f.register(c)
	c.Flags().BoolVar(&f.asJSON, "json", false, "print each event as a line of JSON")
	c.Flags().StringVar(&f.resume, "resume", "", "go on with the conversation that has this `ID`, or the start of it")
	c.Flags().StringVar(&f.Workspace, "workspace", "", "work on a private copy of `SPEC`: a folder, a git URL or demo:NAME")
	c.Flags().StringVar(&f.Ref, "ref", "", "the branch or tag `NAME` to clone")
	return c
}

// isBundle tells a bundle that has its prompt on stdin, or none, from a prompt of one word.
func (a *app) isBundle(word string) bool {
	root, err := a.findRoot()
	if err != nil || tool.CheckName(word) != nil {
		return false
	}
	report, _ := host.NewWorkspaceBuilder(root).Inspect() // the run reports what is wrong
	return slices.ContainsFunc(report.Bundles, func(b host.Bundle) bool { return b.Name == word })
}

func (a *app) run(ctx context.Context, f runFlags, args []string, flags string) error {
	prompt, err := a.readPrompt(ctx, args)
	if err != nil {
		return err
	}
	if prompt == "" && f.resume == "" {
		return usagef(`there is no prompt: give one, as in: basisd run "what does this project do?"`)
	}
	talk := func(c agent.Session) error { return a.converse(ctx, c, prompt, f.asJSON, flags) }
	if f.Workspace != "" {
		return a.runOnCopy(ctx, f, talk)
	}
	s, err := a.openService(ctx)
	if err != nil {
		return err
	}
	closeService := sync.OnceValue(s.Close)
	defer closeService() //nolint:errcheck // as for any deferred Close
	var earlier stored
	if f.resume != "" {
		if earlier, err = findStored(ctx, s, f.resume); err != nil {
			return err
		}
		f.resume = earlier.ID
	}
	if earlier.session != nil {
		_ = closeService() // a session needs one that can open it
		return a.runOnCopy(ctx, f, talk)
	}
	if f.confine {
		return usagef("only a private copy has a sandbox: add --workspace ., or leave out the --sandbox flags to run unconfined")
	}
	return a.runInPlace(ctx, s.Store(), f, talk)
}

func (a *app) runInPlace(ctx context.Context, store agent.Store, f runFlags, talk func(agent.Session) error) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	if err := a.offerTrust(ctx, p); err != nil {
		return err
	}
	a.warnUntrusted(p)
	w, err := f.apply(p, store).WithBundle(f.Bundle).WithApprover(a.runApprover()).Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	var conversation agent.Session
	if options := (host.RunOptions{Budget: f.budget}); f.resume == "" {
		conversation, err = w.Prepare(options)
	} else {
		conversation, err = w.Resume(ctx, f.resume, options)
	}
	if err != nil {
		return err
	}
	return talk(conversation)
}

// runOnCopy resumes a session, or else makes one of the tenant dev's.
func (a *app) runOnCopy(ctx context.Context, f runFlags, talk func(agent.Session) error) error {
	config, err := a.hosting(ctx, f.hostingFlags, tenancy.Policy{Folders: true, Git: true, Roles: true}, false)
	if err = cmp.Or(err, config.NoModel); err != nil {
		return err
	}
	config.Approver = a.runApprover()
	s, err := tenancy.Open(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()
	n, err := a.sessionFor(ctx, s, f)
	if err != nil {
		return err
	}
	conversation, release, err := n.Converse(ctx)
	if err != nil {
		return err
	}
	defer release()
	defer fmt.Fprintf(a.stderr, "for its changes: basisd sessions diff %s\n", n.ID)
	return talk(conversation)
}

func (a *app) sessionFor(ctx context.Context, s *tenancy.Service, f runFlags) (*tenancy.Session, error) {
	if f.resume != "" {
		return s.Session(ctx, tenancy.Operator, "", f.resume)
	}
	t, err := s.Provide(ctx, tenancy.DevTenant)
	if err != nil {
		return nil, err
	}
	n, _, err := t.CreateSession(ctx, f.Order)
	if err != nil {
		return nil, err
	}
	skipped := ""
	if len(n.Skipped) > 0 {
		skipped = ", leaving out " + plain.Cut(strings.Join(n.Skipped, ", "), 200)
	}
	fmt.Fprintf(a.stderr, "copied %s of %s%s\n", plural.Count(n.Files, "file"), plain.Line(n.Workspace), skipped)
	return n, nil
}
