package hooks

import (
	"cmp"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/conf"
	"github.com/basisd/basisd/internal/launch"
	"github.com/basisd/basisd/roster"
)

// Hook declares a participant. It mirrors an entry of hooks.json, except that
// ${VAR} is expanded only in entries that come from a file.
type Hook struct {
	Name      string
	Event     Event         // PreToolUse, if empty
	Tools     []string      // names or globs; every tool, if nil
	Timeout   time.Duration // five seconds, if zero
	OnFailure Decision      // Deny, unless it is Allow

	Command []string // started for each request
	Dir     string
	Env     map[string]string
	PassEnv []string // names or globs of the host's variables to pass on
}

// Read reads a hooks file. What is wrong with it is left in f.Problems.
func Read(site launch.Site, f *conf.File) []*Participant {
	var participants []*Participant
	section, passEnv := f.Section("hooks")
	for _, n := range section.Items() {
		if n.Object("name", "event", "tools", "timeout_ms", "on_failure", "command", "cwd", "env") == nil {
			continue
		}
		p, faults := Check(site, Hook{
			Name:      n.Get("name").Text(),
			Event:     Event(n.Get("event").Text()),
			Tools:     n.Get("tools").Texts(),
			Timeout:   n.Get("timeout_ms").Millis(),
			OnFailure: Decision(n.Get("on_failure").Text()),
			Command:   launch.ReadCommand(n.Get("command")),
			Dir:       n.Get("cwd").Text(),
			Env:       n.Get("env").TextMap(),
			PassEnv:   passEnv,
		}, n.Origin())
		faults.Report(n)
		participants = append(participants, p)
	}
	return participants
}

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, h Hook, origin conf.Origin) (*Participant, conf.Faults) {
	p, faults := newParticipant(h.Name, h.Event, h.Tools, h.Timeout)
	conf.OneOf(&faults, "on_failure", h.OnFailure, Deny, Allow)
	p.site, p.failOpen, p.digest = site, h.OnFailure == Allow, launch.Digest(h)
	p.program = launch.Program{
		Kind: launch.Hook, Name: h.Name, Origin: origin,
		Argv: h.Command, Dir: h.Dir, Env: h.Env, PassEnv: h.PassEnv,
		Terms: launch.Term("on_failure", cmp.Or(h.OnFailure, Deny), true),
	}
	p.program.Check(&faults)
	p.asker = command{p}
	return p, faults
}

func newParticipant(name string, event Event, tools []string, timeout time.Duration) (*Participant, conf.Faults) {
	var faults conf.Faults
	if strings.TrimSpace(name) == "" {
		faults.Add("name", "a name is needed: denials and the log say who decided")
	}
	conf.OneOf(&faults, "event", event, PreToolUse, PostToolUse)
	p := &Participant{name: name, event: cmp.Or(event, PreToolUse), timeout: cmp.Or(timeout, defaultTimeout)}
	if tools != nil {
		p.patterns, p.tools = tools, roster.Only(tools...)
	}
	if err := p.tools.Check(); err != nil {
		faults.Add("tools", "%v", err)
	}
	return p, faults
}
