package eventstore

import (
	"strings"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/internal/text/plain"
)

// summarise brings a conversation's summary up to an event.
func summarise(c *agent.Conversation, e agent.Event) {
	c.Seq, c.Updated = e.Seq, e.Time
	switch {
	case e.Type == agent.RunStarted:
		c.Status, c.Model = agent.Running, e.Model
		if c.Title == "" {
			c.Title = plain.Cut(strings.Join(strings.Fields(e.Text), " "), 80)
		}
	case e.Type == agent.UsageReported && e.Usage != nil:
		c.Usage = c.Usage.Plus(*e.Usage)
	case e.Type == agent.RunFinished:
		c.Status = e.Status
	}
}
