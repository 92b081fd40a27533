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

	Refusal []Problem // why it was; not told in a private copy, since it may name the operator's files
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
	v, err := w.catalog.current()
	if err != nil {
		return Status{}, err
	}
	status, l := Status{}, w.loader
	if refusal := w.refusal.Load(); refusal != nil {
		if status.Stale = true; l.copy == nil {
			status.Refusal = problemsOf(*refusal)
		}
	}
	refusals := map[*chain.Participant]string{} // consent may read files, so it is asked once
	for _, h := range v.chain {
		refusals[h] = l.refusalOf(h.Site(), h.Program())
	}
	for _, name := range slices.Sorted(maps.Keys(v.tools)) {
		e := v.tools[name]
		if e.runOnly || !e.listed() {
			continue
		}
		t := ToolStatus{ToolInfo: v.infoOf(e)}
		if t.Origin = l.originOf(e.program); e.program.Kind != "" && e.source == nil {
			t.Trouble = l.refusalOf(*e.site, e.program)
		}
		for _, event := range []hooks.Event{hooks.PreToolUse, hooks.PostToolUse} {
			for _, h := range v.chain.Matching(event, hooks.Request{Tool: name, Like: e.alias}) {
				t.Hooks = append(t.Hooks, HookStatus{cmp.Or(h.Program().Name, h.String()), event, l.originOf(h.Program()), refusals[h]})
			}
		}
		status.Tools = append(status.Tools, t)
	}
	for _, s := range v.sources {
		status.Sources = append(status.Sources, w.catalog.statusOf(s))
	}
	return status, nil
}

func problemsOf(err error) []Problem {
	if e, ok := errors.AsType[*ConfigError](err); ok {
		return slices.Clone(e.Problems)
	}
	return []Problem{{Message: err.Error()}}
}

func (c *catalog) statusOf(s *source) SourceStatus {
	p := s.from.program
	tools, trouble := c.report(s)
	status := SourceStatus{Kind: p.Kind, Name: p.Name, Origin: c.originOf(p), Trouble: troubleText(trouble), Tools: tools}
	select {
	case <-s.settled:
	default:
		status.Starting = true
	}
	return status
}

// originOf says where an entry is written.
func (l *loader) originOf(p launch.Program) string {
	o := p.Origin
	if o.File == "" {
		return ""
	}
	o.File = l.site.Copy.Name(o.File)
	if inside, err := filepath.Rel(l.site.Root, o.File); err == nil && o.Scope == conf.Workspace {
		o.File = inside
	}
	return o.String()
}

// refusalOf says why an entry's program may not start.
func (l *loader) refusalOf(site launch.Site, p launch.Program) string {
	return troubleText(l.site.Copy.Redact(p, site.Permit(p)))
}

func troubleText(err error) string {
	if err == nil {
		return ""
	} else if errors.Is(err, launch.ErrWithheld) {
		return "it is not running: " + err.Error()
	}
	return err.Error()
}
