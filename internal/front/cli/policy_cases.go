package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/text/plural"
)

func (a *app) testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test",
		Short: "Hold the hooks to the cases in .basis/policy_test.yaml",
		Long: `Runs the workspace's cases, your global ones, and each package's own.
The exit code is 1 if a case fails, a hook breaks, or there are no cases.`,
		Example: "  basisd policy test\n  basisd policy test --trust   # in CI",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return a.judging(c.Context(), func(p place, w *host.Workspace) error { return a.testPolicy(c.Context(), p, w) })
		},
	}
}

// caseFiles returns the workspace's file of cases and the user's, which is also where a package's author tries its cases.
func (p place) caseFiles() []*conf.File {
	files := []*conf.File{conf.Find(filepath.Join(p.root, ".basis"), trial.CasesFile, conf.Workspace)}
	if dir, err := folders.Config(); err == nil && p.hooks != nil {
		files = append(files, conf.Find(dir, trial.CasesFile, conf.Global))
	}
	return files
}

func (a *app) testPolicy(ctx context.Context, p place, w *host.Workspace) error {
	t := tester{app: a}
	for _, f := range p.caseFiles() {
		if err := t.runFile(ctx, w, f); err != nil {
			return err
		}
	}
	gate := func(e host.Entry) error {
		if a.trustAll {
			return nil
		}
		return p.gate(e)
	}
	for _, version := range p.installed() {
		if f := version.Find(trial.CasesFile); f.Path != "" {
			run := func(w *host.Workspace) error { return t.runFile(ctx, w, f) }
			if err := trial.Alone(ctx, p.runtime, gate, version.Entry, run); err != nil {
				return err
			}
		}
	}
	if t.passed+t.failed == 0 {
		return errors.New(`there are no cases: list some in .basis/policy_test.yaml, as cases: [{name, tool, input, expect}]`)
	}
	if fmt.Fprintln(a.stdout, t); t.failed > 0 {
		return &exitError{code: exitFailed}
	}
	return nil
}

// tester runs cases, prints those that fail, and counts.
type tester struct {
	*app
	skipUnknown             bool // a plugin may not start, so its tools cannot be known
	passed, failed, skipped int
}

func (t *tester) runFile(ctx context.Context, w *host.Workspace, f *conf.File) error {
	cases, problems := trial.ReadCases(f)
	if len(problems) > 0 {
		return &host.ConfigError{Problems: problems}
	}
	return t.run(ctx, w, cases)
}

func (t *tester) run(ctx context.Context, w *host.Workspace, cases []trial.Case) error {
	for _, c := range cases {
		err := c.Run(ctx, w)
		switch _, unknown := errors.AsType[*host.UnknownToolError](err); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil:
			t.passed++
		case unknown && t.skipUnknown:
			t.skipped++
		default:
			t.failed++
			t.printProblems("", []host.Problem{{File: c.Origin.File, Line: c.Origin.Line, Message: fmt.Sprintf("%s: %v", c.Name, err)}})
		}
	}
	return nil
}

func (t tester) String() string {
	text := fmt.Sprintf("%s: %d passed, %d failed.", plural.Count(t.passed+t.failed+t.skipped, "case"), t.passed, t.failed)
	if t.skipped > 0 {
		text += fmt.Sprintf(" %d skipped, since they need a program that is not trusted yet.", t.skipped)
	}
	return text
}
