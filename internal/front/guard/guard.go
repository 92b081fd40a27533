// Package guard answers another agent's hook: it finds the workspace, puts the call or its
// output to the hooks, and sees that the log says what the agent then really did.
package guard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/agents/connect"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/store/recent"
)

// Probe is a tool that no agent has. A call to it is denied, and not logged, which shows `basisd doctor` that a hook can block.
const Probe = "BasisdDoctorProbe"

// Place is a workspace that has been found, and can be opened.
type Place struct {
	Root    string
	Builder host.WorkspaceBuilder
	Hooks   lasting.Policy

	Start  string          // where the agent was started, if not in the current folder
	Opened *host.Workspace // its hooks, if they are open already
}

// Guard is one run of `basisd hook`.
type Guard struct {
	// Find returns the workspace of an agent that was started in dir, or else in the current folder.
	Find func(dir string) (Place, error)

	// Deliver passes a new ruling to the hook process that asked, if that is another, and reports whether it was taken.
	Deliver func(agents.Ruling) bool

	Standby     bool // only a connected repository is guarded
	NoQuestions bool // the workspace's approver answers a hook's questions, not the agent's user
	Stalled     bool // a server is stuck, so the locks on shared answers and notices may never come free

	// Options stands for whatever else, such as a flag, could make another hook process judge a call differently.
	Options string
	// Process is the id of the one that the agent started as its hook, if that is not this one.
	Process int
}

// Rule says what the agent is to do. unread is why the request could not be read in full, if it could not.
func (g Guard) Rule(ctx context.Context, r *agents.Request, unread error) agents.Ruling {
	c, err := g.locate(ctx, r)
	switch {
	case g.Standby && err == nil && !c.project.Connected():
		return agents.Ruling{}
	case r.Event.Phase == agents.Prompting:
		return c.answerPrompt()
	case unread != nil || err != nil:
		return c.fail(cmp.Or(unread, err))
	}
	identity := r.Identity()
	if identity == nil {
		return c.rule(ctx)
	}
	// An agent may have the hook in two of its files, or run another agent's too. The first to ask is answered for all.
	answers := recent.Store[agents.Ruling]{Dir: c.folder("answers"), Life: 10 * time.Second}
	keyOf := func(identity []byte) []byte {
		return fmt.Appendf(identity, "%q %q %t", c.place.Root, g.Options, g.Stalled)
	}
	key, notice := keyOf(identity), ""
	ruling := answers.OnceIf(key, func() (agents.Ruling, bool) {
		ruling := c.rule(ctx)
		if g.Deliver != nil && !g.Deliver(ruling) {
			return ruling, false // it is not in the log, so whoever asks next must judge the call
		}
		// Some agents show the second hook the call as the first has changed it.
		if ruling.Input != nil || ruling.Output != nil {
			if next := keyOf(r.IdentityAfter(ruling)); !bytes.Equal(next, key) {
				_ = answers.Put(next, agents.Ruling{Decision: ruling.Decision, Reason: ruling.Reason, Granted: ruling.Granted})
			}
		}
		notice, ruling.Notice = ruling.Notice, ""
		return ruling, true
	})
	ruling.Notice = notice
	return ruling
}

// call is a request, in its workspace.
type call struct {
	*agents.Request
	place   Place
	project connect.Project
	draft   *audit.Draft
	stalled bool
	start   string // where the agent was started
	asks    bool
	process int
	broken  bool // the workspace does not open
}

// locate finds the workspace where the agent started, so that a cd does not change the policy.
func (g Guard) locate(ctx context.Context, r *agents.Request) (c call, err error) {
	c = call{Request: r, asks: r.CanAsk() && !g.NoQuestions, process: g.Process}
	if c.place, err = g.Find(g.chooseRoot(ctx, r)); err != nil {
		return c, err
	}
	c.start, _ = folders.Canonical(cmp.Or(c.place.Start, "."))
	c.project, err = connect.For(r.Agent, c.place.Root)
	c.project.Start, c.draft, c.stalled = c.start, audit.DraftOf(ctx), g.Stalled
	r.Servers = func() []string { return c.project.Servers(c.start) }
	return c, err
}

func (c call) folder(name string) string {
	dataDir, _ := folders.Data() // the workspace could not have been found without it
	return filepath.Join(recent.Folder(dataDir), name)
}

func (c call) rule(ctx context.Context) agents.Ruling {
	if c.reportRefusals(); c.Event.Phase == agents.BatchEnded {
		return c.endBatch()
	}
	t := c.Describe()
	if c.isOurs(t) {
		c.announce(t, agents.Ruling{})
		return agents.Ruling{}
	}
	c.report(c.Request)
	w, release, err := c.place.open(ctx)
	if c.broken = err != nil; c.broken {
		return c.fail(err)
	}
	defer release()
	request := hostRequest(c.Request, t)
	request.Foreign.CanAsk = c.asks
	var ruling agents.Ruling
	switch {
	case c.Tool == Probe:
		return agents.Ruling{Decision: string(hooks.Deny), Reason: Probe + " is answered"}
	case c.Event.Phase == agents.Before:
		ruling = c.delegate(ctx, w, request)
		c.announce(t, ruling)
	default:
		ruling = c.review(ctx, w, request)
	}
	if ruling.Failure == "" && ruling.Output == nil && c.Event.Phase != agents.Failed && c.CanTell() {
		ruling.Notice = strings.TrimSpace(c.place.Hooks.NoticeOnce() + " " + c.dailyNotice())
	}
	return ruling
}

// isOurs reports one of basisd's tools, whose calls our server judges and logs.
func (c call) isOurs(t agents.Tool) bool {
	return t.Server != "" && c.project.Serves(t.Server, c.start)
}

func hostRequest(r *agents.Request, t agents.Tool) host.Request {
	return host.Request{Tool: r.Tool, Input: r.Input, Agent: r.Agent.Name, Session: r.Session, Foreign: trial.Foreign(t, r.Dir)}
}

func (c call) delegate(ctx context.Context, w *host.Workspace, request host.Request) agents.Ruling {
	ref := func(final json.RawMessage) string { return c.ref(c.Request, final) }
	verdict, err := w.Delegate(audit.WithRef(ctx, ref), request)
	if errors.Is(err, host.ErrDenied) && verdict.Decision == hooks.Deny {
		return agents.Ruling{Decision: string(hooks.Deny), Reason: err.Error()}
	}
	if err != nil {
		return agents.Ruling{Failure: err.Error()} // which is in the log, if anything can be
	}
	ruling := agents.Ruling{Granted: verdict.GrantedBy != ""}
	if verdict.Decision == hooks.Ask {
		ruling = agents.Ruling{Decision: string(hooks.Ask), Reason: fmt.Sprintf("hook %q asks: %s", verdict.By, verdict.Reason)}
		c.notePrompt()
	}
	if slices.ContainsFunc(verdict.Steps, func(s hooks.Step) bool { return s.Input != nil }) {
		ruling.Input = verdict.Input
	}
	c.noteGrant(ruling)
	return ruling
}

// dailyNotice tells the user, once a day, of a connection with gaps, such as a teammate's fresh clone has.
func (c call) dailyNotice() (notice string) {
	if c.stalled {
		return ""
	}
	notices := recent.Store[bool]{Dir: c.folder("told"), Life: 24 * time.Hour}
	notices.Once([]byte(c.Agent.Name+" "+c.place.Root), func() bool {
		notice = c.project.Notice()
		return true
	})
	return notice
}
