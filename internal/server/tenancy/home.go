package tenancy

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/store/questions"
)

// homePause is how long a Home that would not open is left alone, since each attempt may start its plugins.
const homePause = 2 * time.Second

// Home is the workspace that `basisd dev` was started in. Its tools run in place, so only the machine's own user reaches it.
// It opens on first use, or once its files are mended.
type Home struct {
	Root    string
	Inspect func() (host.Report, error)
	Open    func(life context.Context) (*host.Workspace, error)
	Waiting questions.Folder // the calls that other processes have denied with a code

	trials trials

	mu        sync.Mutex
	workspace *host.Workspace
	err       error
	tried     time.Time
}

func (t *Tenant) home() *Home {
	if !t.caller.local {
		return nil
	}
	return t.service.Home
}

func (h *Home) open(life context.Context) (*host.Workspace, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if life.Err() != nil {
		return nil, errDraining
	}
	if _, broken := errors.AsType[*host.ConfigError](h.err); h.workspace == nil && (broken || time.Since(h.tried) > homePause) {
		h.workspace, h.err = h.Open(life)
		h.tried = time.Now()
	}
	if h.err != nil {
		return nil, &Error{Refused, "the workspace does not open: " + h.err.Error(), "mend it, with the help of `basisd check`"}
	}
	return h.workspace, nil
}

func (h *Home) close() error {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.workspace == nil {
		return nil
	}
	return h.workspace.Close()
}

func (h *Home) coded() (list []Approval) {
	if h == nil || h.Waiting == "" {
		return nil
	}
	for _, q := range h.Waiting.List() {
		if q.Workspace == h.Root {
			list = append(list, Approval{
				ID: q.Code, Agent: q.Agent, Coded: true,
				Tool: q.Tool, Input: q.Input, Action: q.Action, Hook: q.Hook, Reason: q.Reason, Asked: q.Asked,
			})
		}
	}
	return list
}
