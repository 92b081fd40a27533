package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/handover"
	"github.com/basisd/basisd/internal/server/api"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/tool"
)

func (a *app) callCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "call NAME [JSON|-]",
		Short: "Make one governed call",
		Long: `Calls a tool as an agent would: the input is validated, the hooks are asked,
and the call is logged. The input is a JSON object, or - to read it from stdin.
The output goes to stdout, and a failure's reason to stderr.`,
		Example:           `  basisd call go_test '{"pkg": "./..."}'` + "\n  basisd call go_test - --json < input.json",
		Args:              nameAndInput,
		ValidArgsFunction: a.completeTool,
		RunE: func(c *cobra.Command, args []string) error {
			input, err := readInput(c.Context(), args[1:])
			if err != nil {
				return err
			}
			return a.call(c.Context(), host.Request{Tool: args[0], Input: input, Agent: "cli"}, asJSON)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the outcome and the output as one JSON object")
	return c
}

func nameAndInput(_ *cobra.Command, args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return errors.New(`give a tool's name and its input as one argument, as in: basisd call read_file '{"path": "README.md"}'`)
	}
	return nil
}

func readInput(ctx context.Context, args []string) ([]byte, error) {
	switch {
	case len(args) == 0:
		return nil, nil
	case args[0] != "-":
		return []byte(args[0]), nil
	}
	return readStdin(ctx, tool.MaxInput+1)
}

// readStdin reads up to limit bytes of text, unless ctx ends first.
func readStdin(ctx context.Context, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(transform.NewReader(handover.Left.Stdin, unicode.BOMOverride(transform.Nop)), limit))
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (a *app) call(ctx context.Context, request host.Request, asJSON bool) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	if err := a.offerTrust(ctx, p); err != nil {
		return err
	}
	w, err := p.builder.WithLazyStart().Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	if a.approve == approvePrompt {
		request.Approver = a.askAtTerminal
	}
	if isTerminal(os.Stderr) {
		request.OnProgress = a.showProgress
	}

	result, err := w.Call(a.withPerson(ctx), request)
	if asJSON {
		if err := printJSON(api.ReportOf(result, err)); err != nil {
			return err
		}
	}
	switch text := result.Text(); {
	case err != nil:
		return err
	case result.IsError:
		return &exitError{exitFailed, strings.TrimRight(text, "\n")}
	case !asJSON:
		if text != "" && !strings.HasSuffix(text, "\n") && isTerminal(os.Stdout) {
			text += "\n"
		}
		_, err = io.WriteString(dataOut(), text)
	}
	return err
}

func (a *app) showProgress(p tool.Progress) {
	a.screen.Lock()
	defer a.screen.Unlock()
	done := fmt.Sprint(p.Done)
	if p.Total > 0 {
		done += fmt.Sprint("/", p.Total)
	}
	fmt.Fprintf(a.stderr, "[%s] %s\n", done, plain.Cut(p.Message, 100))
}

func (a *app) completeTool(c *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	a.logLevel = "off"
	if len(args) == 0 && a.start() == nil {
		tools, _ := a.listTools(c.Context())
		for _, t := range tools {
			names = append(names, t.Name+"\t"+plain.Cut(t.Description, 60))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
