package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/tools/builtin"
)

// narrator tells a person what a conversation's events say.
type narrator struct {
	text    io.Writer // what the model says
	notes   io.Writer // all else
	screen  *sync.Mutex
	prompts bool // show the user's side too

	began    agent.Event
	calls    int
	inputs   map[string]string // of the calls that have yet to end
	streamed bool              // the reply under way has been shown as it came
	midLine  bool
}

func (n *narrator) tell(e agent.Event) error {
	n.screen.Lock()
	defer n.screen.Unlock()
	own := e.Agent == ""
	switch e.Type {
	case agent.RunStarted:
		n.began, n.calls, n.inputs = e, 0, map[string]string{}
		if n.prompts && e.Text != "" {
			return n.note(e, "> %s\n", strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n> "))
		}
	case agent.AssistantDelta:
		if own {
			n.streamed = true
			return n.say(e.Text)
		}
	case agent.AssistantMessage:
		for _, c := range e.Calls {
			n.inputs[c.ID] = string(c.Input)
		}
		if own {
			return n.endReply(e.Text)
		}
	case agent.ToolCompleted:
		n.calls++
		defer delete(n.inputs, e.CallID)
		return n.note(e, "%-7s %s %s%s", e.Outcome, plain.Cut(e.Tool, 64), plain.Cut(n.inputs[e.CallID], 100), verdict(e))
	case agent.AgentSpawned:
		return n.note(e, "task: %s", plain.Cut(e.Text, 100))
	case agent.CompactionCompleted:
		return n.note(e, "summarised the conversation so far")
	case agent.Retry:
		n.streamed = n.streamed && !own
		wait := (time.Duration(e.WaitMS) * time.Millisecond).Round(100 * time.Millisecond)
		return n.note(e, "trying again in %s: %s", wait, plain.Line(e.Error))
	case agent.Notice:
		return n.note(e, "%s", plain.Line(e.Text))
	case agent.RunFinished:
		n.streamed = false
		return n.note(e, "\n%s after %s: %s, %s, %s, session %s", e.Status, e.Time.Sub(n.began.Time).Round(100*time.Millisecond),
			plural.Count(n.calls, "call"), tokens(*e.Usage), plain.Line(n.began.Model), n.began.SessionID)
	}
	return nil
}

func (n *narrator) say(text string) error {
	if text == "" {
		return nil
	}
	n.midLine = !strings.HasSuffix(text, "\n")
	_, err := io.WriteString(n.text, text)
	return err
}

func (n *narrator) endLine() error {
	if n.midLine {
		return n.say("\n")
	}
	return nil
}

func (n *narrator) endReply(text string) error {
	if n.streamed {
		text, n.streamed = "", false
	}
	if err := n.say(text); err != nil {
		return err
	}
	return n.endLine()
}

func (n *narrator) note(e agent.Event, format string, args ...any) error {
	if err := n.endLine(); err != nil {
		return err
	}
	if e.Agent != "" {
		format = "  [" + e.Agent + "] " + format
	}
	fmt.Fprintf(n.notes, format+"\n", args...)
	return nil
}

// verdict says why a call did not succeed.
func verdict(e agent.Event) string {
	if e.Outcome != string(host.OK) {
		return "  [" + plain.Cut(strings.TrimSpace(e.Output), 400) + "]"
	}
	if _, code := builtin.Readable(e.Tool, e.Output); code != 0 {
		return fmt.Sprintf("  [exit code %d]", code)
	}
	return ""
}

func tokens(u model.Usage) string {
	in := fmt.Sprintf("%d tokens in", u.Total()-u.Output)
	if u.CacheRead > 0 {
		in += fmt.Sprintf(" (%d cached)", u.CacheRead)
	}
	return fmt.Sprintf("%s, %d out", in, u.Output)
}
