package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/tool"
)

// serverState is one server, as `basisd servers` shows it.
type serverState struct {
	Name      string            `json:"name"`
	Origin    string            `json:"origin"`
	Transport string            `json:"transport,omitempty"`
	State     string            `json:"state"`
	Detail    string            `json:"detail,omitempty"` // why it is not running, or what its pin withholds, and what to do
	Tools     int               `json:"tools"`
	Resources bool              `json:"resources"`
	Prompts   bool              `json:"prompts"`
	Pinned    bool              `json:"pinned"`
	Withheld  []bridge.Withheld `json:"withheld,omitempty"`
	Warnings  []string          `json:"warnings,omitempty"`
}

const (
	running    = "running"
	disabled   = "disabled"
	notTrusted = "not trusted"
	needsLogin = string(bridge.NeedsLogin)
	failed     = "failed"
)

func (a *app) showServers(ctx context.Context, names []string, asJSON bool) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	servers, stop, err := a.openServers(ctx, a.quiet(p), names...)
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

// quiet drops a workspace's warnings, for a command that says the same in its own output. A --log-level below warn keeps them.
func (a *app) quiet(p place) place {
	if p.pins().Remembered {
		a.log.Warn(shorten(p.pinsPath()) + " is missing or empty, so its last good pins still apply")
	}
	if !a.log.IsInfo() {
		a.warnOfUnreadServers(p)
		p.builder = p.builder.WithRuntimeBuilder(p.runtime.WithLogger(hclog.NewNullLogger()))
	}
	return p
}

// warnOfUnreadServers repeats the warnings of `check` that explain why a server is in no list.
func (a *app) warnOfUnreadServers(p place) {
	report, _ := p.builder.Inspect() // opening the workspace reports the same error
	for _, w := range report.Warnings {
		misnamed := strings.HasPrefix(w.Message, "this file is not read") && strings.HasSuffix(w.Message, "mcp.json")
		if w.File = shorten(w.File); misnamed || strings.HasPrefix(w.Message, "no server is read") {
			a.log.Warn(w.String())
		}
	}
}

// stateOf starts a server to see how it does.
func stateOf(ctx context.Context, s *bridge.Client) serverState {
	origin := s.Program().Origin
	origin.File = shorten(origin.File)
	state := serverState{Name: s.Program().Name, Origin: origin.String(), Transport: s.Transport(), State: disabled, Pinned: s.Pin() != nil}
	if s.Skipped() {
		return state
	}
	switch err := s.Start(ctx, func([]tool.Tool) error { return nil }); {
	case err == nil:
		review := s.Review()
		state.State, state.Detail = running, s.Withholding()
		state.Resources, state.Prompts = s.Has()
		state.Tools, state.Withheld, state.Warnings = review.Offered, review.Withheld, review.Warnings
	case !s.Trusted():
		state.State, state.Detail = notTrusted, err.Error()
	case s.LoginState() == bridge.NeedsLogin:
		state.State, state.Detail = needsLogin, err.Error()
	default:
		state.State, state.Detail = failed, err.Error()
	}
	return state
}

// why says what keeps a server from running, or from offering everything, and what to do next.
func (s serverState) why() string {
	switch s.State {
	case disabled:
		return "its entry, at " + s.Origin + ", turns it off"
	case failed:
		return fmt.Sprintf("%s\nCheck its entry, at %s. Add --log-level debug to see more", s.Detail, s.Origin)
	}
	return s.Detail
}

func (s serverState) offers() string {
	if s.State != running {
		return "-"
	}
	offers := plural.Count(s.Tools, "tool")
	if s.Resources {
		offers += ", resources"
	}
	if s.Prompts {
		offers += ", prompts"
	}
	return offers
}

func (s serverState) pin() string {
	switch {
	case !s.Pinned:
		return "no"
	case len(s.Withheld) > 0:
		return fmt.Sprintf("yes, %d withheld", len(s.Withheld))
	}
	return "yes"
}

func (a *app) printServers(states []serverState) error {
	if len(states) == 0 {
		fmt.Fprintln(a.stderr, "No MCP server is declared here, nor in your global mcp.json.")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tTRANSPORT\tOFFERS\tPINNED\tDECLARED IN")
	for _, s := range states {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			plain.Line(s.Name), s.State, cmp.Or(s.Transport, "-"), s.offers(), s.pin(), plain.Line(s.Origin))
	}
	err := table.Flush()
	for _, s := range states {
		notes := s.Warnings
		if s.Detail != "" {
			notes = append([]string{s.why()}, notes...)
		}
		if len(notes) > 0 { // indented, so that no line of a server's stderr can pass for one of ours
			fmt.Fprintf(a.stdout, "\n%s: %s\n", plain.Line(s.Name), strings.ReplaceAll(strings.Join(notes, "\n"), "\n", "\n  "))
		}
	}
	return err
}
