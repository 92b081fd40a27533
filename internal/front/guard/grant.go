package guard

import (
	"time"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/store/recent"
)

// An agent may take a grant only at a later event, when it is about to prompt its user. The call
// has been judged, logged and counted by then, so that event is answered from a note of the ruling.

func (c call) grants() recent.Store[bool] {
	return recent.Store[bool]{Dir: c.folder("grants"), Life: 10 * time.Minute}
}

// noteGrant keeps the ruling for the prompt. Calls that are alike share a key, so one that was not granted decides for them all.
func (c call) noteGrant(ruling agents.Ruling) {
	switch key := c.PromptKey(ruling); {
	case key == nil:
	case ruling.Granted:
		c.grants().Once(key, func() bool { return true })
	default:
		_ = c.grants().Put(key, false)
	}
}

func (c call) answerPrompt() agents.Ruling {
	return agents.Ruling{Granted: c.grants().Once(c.PromptKey(agents.Ruling{}), func() bool { return false })}
}
