package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/spf13/cobra"
)

func (a *app) toolsCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:     "tools",
		Short:   "List the workspace's tools",
		Example: "  basisd tools\n  basisd tools --json --only 'go_*'",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			tools, err := a.listTools(c.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(map[string]any{"tools": tools})
			}
			return a.printTools(tools)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each tool's input schema")
	return c
}

func (a *app) listTools(ctx context.Context) ([]host.ToolInfo, error) {
	p, err := a.here()
	if err != nil {
		return nil, err
	}
	w, err := p.builder.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	a.warnUntrusted(p)
	return w.Tools(ctx), ctx.Err()
}

func (a *app) printTools(tools []host.ToolInfo) error {
	if len(tools) == 0 {
		fmt.Fprintln(a.stderr, "No tool is offered.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSOURCE\tDESCRIPTION")
	for _, t := range tools {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.Name, t.Source, plain.Cut(strings.Join(strings.Fields(t.Description), " "), 72))
	}
	return table.Flush()
}

// printJSON prints one line of JSON.
func printJSON(v any) error {
	line, err := rawjson.Line(v)
	if err == nil {
		_, err = dataOut().Write(line)
	}
	return err
}

// dataOut is stdout for other people's data: exact in a pipe, and harmless on a terminal.
var dataOut = sync.OnceValue(func() io.Writer {
	if isTerminal(os.Stdout) {
		return plain.Writer{To: os.Stdout}
	}
	return os.Stdout
})
