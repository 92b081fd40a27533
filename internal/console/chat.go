package console

import (
	"context"
	"strconv"
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/tenancy"
)

func sendMessage(v *visit) error {
	_, err := v.session.Send(v.ctx, v.PostForm.Get("text"))
	return v.say(reply{}, err)
}

func cancelRun(v *visit) error {
	v.session.Cancel(v.ctx)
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
	Log    string // holds what its agent says and does
	Parent string // the Log of the agent that spawned it
	Draft  string // holds its agent's deltas, until a message replaces them or a retry voids them
}

const shownOutput = 64 << 10

func (v *visit) sendEvent(e agent.Event) error {
	logOf := func(agent string) string {
		if agent == "" {
			return "log"
		}
		return "log-" + e.RunID + "-" + agent
	}
	if extra := len(e.Output) - shownOutput; extra > 0 {
		e.Output = strings.ToValidUTF8(e.Output[:shownOutput], "") + "\n… " + size(int64(extra)) + " more is in the transcript"
	}
	parent := e.Agent[:max(strings.LastIndex(e.Agent, "."), 0)]
	html, err := execute("chat", "event", chatEvent{e, logOf(e.Agent), logOf(parent), "draft-" + e.RunID + "-" + e.Agent})
	if err != nil {
		return err
	}
	return v.send(strconv.FormatInt(e.Seq, 10), "step", html)
}
