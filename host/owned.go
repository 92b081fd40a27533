package host

import (
	"io"
	"sync"

	"github.com/basisd/basisd/tool"
)

// ownedTool is an embedder's tool, with a count of those who use it. One builder can be opened many times, and all share the tool.
type ownedTool struct {
	tool tool.Tool

	mu      sync.Mutex
	holders int
	due     bool // a holder has closed, so the last to leave closes the tool
}

type ownedTools []*ownedTool

func (all ownedTools) tools() (tools []tool.Tool) {
	for _, o := range all {
		tools = append(tools, o.tool)
	}
	return tools
}

// hold keeps the tools open until close or abandon.
func (all ownedTools) hold() {
	for _, o := range all {
		o.mu.Lock()
		o.holders++
		o.mu.Unlock()
	}
}

// close ends a hold, and closes the tools that nobody else holds.
func (all ownedTools) close() error { return all.release(true) }

// abandon ends the hold of an Open that failed. It closes only the tools that were kept open for its sake.
func (all ownedTools) abandon() error { return all.release(false) }

func (all ownedTools) release(closing bool) error {
	var closers []func() error
	for _, o := range all {
		o.mu.Lock()
		o.holders, o.due = o.holders-1, o.due || closing
		if c, ok := o.tool.(io.Closer); ok && o.holders == 0 && o.due {
			closers, o.due = append(closers, c.Close), false
		}
		o.mu.Unlock()
	}
	return together(closers)
}
