package host

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/chain"
	"github.com/basisd/basisd/internal/process/launch"
)

// Status is a workspace as it stands, for showing to a person.
type Status struct {
	Tools   []ToolStatus // by name
	Sources []SourceStatus
	Stale   bool // the last edit to its files was refused
}

// ToolStatus is a tool, with what stands between it and a caller.
type ToolStatus struct {
	ToolInfo
	Origin  string       // "file:line", if a file declares it or its source
	Trouble string       // why its program may not start, such as a lack of consent
	Hooks   []HookStatus // in the order in which they are asked
}

// HookStatus is a hook that is asked about a tool.
type HookStatus struct {
	Name            string
	Event           hooks.Event
	Origin, Trouble string
}

// SourceStatus is a plugin or an MCP server.
type SourceStatus struct {
	Kind, Name      string
	Origin, Trouble string
	Starting        bool
	Tools           int
}

// Status starts nothing, and waits for nothing.
func (w *Workspace) Status() (Status, error) {
	v, err := w.current()
	if err != nil {
		return Status{}, err
	}
	status, site := Status{Stale: w.stale.Load()}, w.site()
	refusals := map[*chain.Participant]error{} // consent may read files, so it is asked once
	for _, h := range v.chain {
		refusals[h] = w.told(h.Program(), site.Admit(h.Program()))
	}
	for _, name := range slices.Sorted(maps.Keys(v.tools)) {
		e := v.tools[name]
		if e.runOnly {
			continue
		}
		t := ToolStatus{ToolInfo: v.infoOf(e)}
		if declared, ok := e.tool.(interface{ Program() launch.Program }); e.source != nil {
			t.Origin = w.whence(e.source.from.program)
		} else if ok {
			t.Origin, t.Trouble = w.whence(declared.Program()), w.words(w.told(declared.Program(), site.Admit(declared.Program())))
		}
		for _, event := range []hooks.Event{hooks.PreToolUse, hooks.PostToolUse} {
			for _, h := range v.chain.Matching(event, hooks.Request{Tool: name, Like: e.alias}) {
				t.Hooks = append(t.Hooks, HookStatus{cmp.Or(h.Program().Name, h.String()), event, w.whence(h.Program()), w.words(refusals[h])})
			}
		}
		status.Tools = append(status.Tools, t)
	}
	for _, s := range v.sources {
		status.Sources = append(status.Sources, w.sourceStatus(s))
	}
	return status, nil
}

func (w *Workspace) sourceStatus(s *source) SourceStatus {
	p := s.from.program
	status := SourceStatus{Kind: p.Kind, Name: p.Name, Origin: w.whence(p), Trouble: w.words(w.trouble(s))}
	w.mu.Lock()
	defer w.mu.Unlock()
	status.Tools = len(s.entries)
	select {
	case <-s.settled:
	default:
		status.Starting = true
	}
	return status
}

// whence says where an entry is written. A private copy's user is not told where the operator's files are.
func (w *Workspace) whence(p launch.Program) string {
	o := p.Origin
	if o.File == "" {
		return ""
	}
	o.File = w.local(o.File)
	if inside, err := filepath.Rel(w.root, o.File); err == nil && o.Scope == conf.Workspace {
		o.File = inside
	} else if w.private() != nil && filepath.IsAbs(o.File) {
		o.File = "global:" + filepath.Base(o.File)
	}
	return o.String()
}

var errWithheld = errors.New("the server's log says why")

// told is what a caller may know of an entry's trouble. In a private copy,
// that of the operator's entries is withheld, since it holds their paths and stderr.
func (w *Workspace) told(p launch.Program, err error) error {
	if err != nil && w.private() != nil && p.Origin.Scope != conf.Workspace {
		return errWithheld
	}
	return err
}

func (w *Workspace) words(err error) string {
	if err == nil {
		return ""
	} else if errors.Is(err, errWithheld) {
		return "it is not running: " + err.Error()
	}
	return w.local(err.Error())
}
