package console

import (
	"context"
	"strconv"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/server/tenancy"
	"github.com/basisd/basisd/internal/tools/builtin"
)

// loadChat gives the refusal that stands in for the message box, if there is one.
func loadChat(v *visit) (any, error) { return v.session.OutOfTokens(v.ctx) }

func sendMessage(v *visit) error {
	_, err := v.session.Send(v.ctx, v.PostForm.Get("text"))
	return v.say(reply{}, err)
}

func cancelRun(v *visit) error {
	if _, err := v.session.Cancel(v.ctx); err != nil {
		return err
	}
	return v.say(reply{}, nil)
}

// follow gives a session's events, and closes at the first error: the browser then asks again, from where it had got to.
func follow(ctx context.Context, n *tenancy.Session, after int64) <-chan agent.Event {
	events := make(chan agent.Event)
	go func() {
		defer close(events)
		for e, err := range n.Follow(ctx, after, heartbeat) {
			if err != nil {
				return
			}
			if e != nil {
				select {
				case events <- *e:
				case <-ctx.Done():
				}
			}
		}
	}()
	return events
}

// chatEvent is an event, with the ids of the elements that it concerns.
type chatEvent struct {
	agent.Event
	ExitCode int
	CanGoOn  bool   // after a run's end: another message would be taken
	Log      string // holds what its agent says and does
	Parent   string // the Log of the agent that spawned it
	Draft    string // holds its agent's deltas, until a message replaces them or a retry voids them
}

const shownText = 64 << 10

func clip(text string) string {
	if extra := len(text) - shownText; extra > 0 {
		return strings.ToValidUTF8(text[:shownText], "") + "\n… " + size(int64(extra)) + " more is in the transcript"
	}
	return text
}

// LongInput is the start of an input that is too long to show whole.
func (e chatEvent) LongInput() string {
	if len(e.Input) <= shownText {
		return ""
	}
	return clip(string(e.Input))
}

// hasTokens looks afresh, since a run may have spent the last of them after the page was loaded.
func (v *visit) hasTokens() bool {
	n, err := v.service.Session(v.ctx, v.caller, v.tenant.ID, v.session.ID)
	if err != nil {
		return false
	}
	refusal, err := n.OutOfTokens(v.ctx)
	return refusal == nil && err == nil
}

func (v *visit) sendEvent(e agent.Event) error {
	logOf := func(agent string) string {
		if agent == "" {
			return "log"
		}
		return "log-" + e.RunID + "-" + agent
	}
	output, code := builtin.Readable(e.Tool, e.Output)
	e.Output = clip(output)
	parent := e.Agent[:max(strings.LastIndex(e.Agent, "."), 0)]
	shown := chatEvent{Event: e, ExitCode: code, Log: logOf(e.Agent), Parent: logOf(parent), Draft: "draft-" + e.RunID + "-" + e.Agent}
	if e.Type == agent.RunFinished && e.Status != agent.OK {
		shown.CanGoOn = v.hasTokens()
	}
	html, err := execute("chat", "event", shown)
	if err != nil {
		return err
	}
	return v.send(strconv.FormatInt(e.Seq, 10), "step", html)
}
