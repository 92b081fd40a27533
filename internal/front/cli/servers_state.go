package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"text/tabwriter"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// serverState is one server, as `basisd servers` shows it.
type serverState struct {
	Name      string `json:"name"`
	Origin    string `json:"origin"`
	Transport string `json:"transport,omitempty"`
	State     string `json:"state"`
	Detail    string `json:"detail,omitempty"`
	Tools     int    `json:"tools"`
}

func (a *app) showServers(ctx context.Context, names []string, asJSON bool) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	servers, stop, err := a.openServers(ctx, p, names...)
	if err != nil {
		return err
	}
	defer stop()
	states := make([]serverState, len(servers))
	var starting sync.WaitGroup
	for i, s := range servers {
		starting.Go(func() { states[i] = stateOf(ctx, s) })
	}
	if starting.Wait(); ctx.Err() != nil {
		return ctx.Err()
	} else if asJSON {
		return printJSON(map[string]any{"servers": states})
	}
	return a.printServers(states)
}

// stateOf starts a server to see how it does.
func stateOf(ctx context.Context, s *bridge.Client) serverState {
	origin := s.Program().Origin
	origin.File = shorten(origin.File)
	state := serverState{Name: s.Program().Name, Origin: origin.String(), Transport: s.Transport(), State: "disabled"}
	if s.Skipped() {
		return state
	}
	counts := make(chan int, 1)
	err := s.Start(ctx, func(tools []tool.Tool) error {
		select {
		case counts <- len(tools):
		default:
		}
		return nil
	})
	switch {
	case err == nil:
		state.State, state.Tools = "running", <-counts
	case !s.Trusted():
		state.State, state.Detail = "not trusted", err.Error()
	default:
		state.State, state.Detail = "failed", err.Error()
	}
	return state
}

func (a *app) printServers(states []serverState) error {
	if len(states) == 0 {
		fmt.Fprintln(a.stderr, "No MCP server is declared, in .mcp.json or in your global mcp.json.")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tTRANSPORT\tTOOLS\tDECLARED IN")
	for _, s := range states {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", plain.Line(s.Name), s.State, cmp.Or(s.Transport, "-"), s.Tools, plain.Line(s.Origin))
	}
	for _, s := range states {
		if s.Detail != "" {
			fmt.Fprintf(table, "\n%s: %s\n", plain.Line(s.Name), s.Detail)
		}
	}
	return table.Flush()
}
