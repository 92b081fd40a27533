package chain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/roster"
)

// Read reads a hooks file. What is wrong with it is left in f.Problems.
func Read(site launch.Site, f *conf.File) []*Participant {
	var participants []*Participant
	section, passEnv := f.Section("hooks")
	for _, n := range section.Items() {
		if n.Object("name", "event", "tools", "timeout_ms", "on_failure", "command", "resident", "format", "cwd", "env",
			"url", "headers", "when", "decision", "reason", "pack", "except", "mode", "instead",
			"set", "clear", "limit", "scope", "remember", "redact", "patterns") == nil {
			continue
		}
		p, faults := Check(site, hooks.Hook{
			Name:      n.Get("name").Text(),
			Event:     hooks.Event(n.Get("event").Text()),
			Tools:     n.Get("tools").Texts(),
			Timeout:   n.Get("timeout_ms").Millis(),
			OnFailure: hooks.Decision(n.Get("on_failure").Text()),
			Command:   launch.ReadCommand(n.Get("command")),
			Dir:       n.Get("cwd").Text(),
			Env:       n.Get("env").TextMap(),
			PassEnv:   passEnv,
			Resident:  n.Get("resident").Bool(),
			Format:    n.Get("format").Text(),
			URL:       n.Get("url").Text(),
			Headers:   n.Get("headers").TextMap(),
			When:      n.Get("when").Text(),
			Decision:  hooks.Decision(n.Get("decision").Text()),
			Reason:    n.Get("reason").Text(),
			Pack:      n.Get("pack").Text(),
			Except:    n.Get("except").Texts(),
			Mode:      n.Get("mode").Text(),
			Instead:   n.Get("instead").Text(),
			Set:       n.Get("set").Texts(),
			Clear:     n.Get("clear").Texts(),
			Limit:     readLimit(n.Get("limit")),
			Scope:     n.Get("scope").Text(),
			Remember:  n.Get("remember").Text(),
			Redact:    n.Get("redact").Bool(),
			Patterns:  n.Get("patterns").Texts(),
		}, n.Origin())
		faults.Report(n)
		participants = append(participants, p)
	}
	return participants
}

// readLimit leaves what is wrong for Check to find.
func readLimit(n *conf.Node) (l hooks.Limit) {
	if n.Object("calls", "per") == nil {
		return l
	}
	l.Calls, _ = strconv.Atoi(n.Get("calls").Text())
	per := n.Get("per").Text()
	if days, err := strconv.ParseUint(strings.TrimSuffix(per, "d"), 10, 8); err == nil && strings.HasSuffix(per, "d") {
		per = fmt.Sprint(24*days, "h")
	}
	l.Per, _ = time.ParseDuration(per)
	return cmp.Or(l, hooks.Limit{Calls: -1})
}

// Check binds a declaration to a workspace, and says what is wrong with it.
func Check(site launch.Site, h hooks.Hook, origin conf.Origin) (*Participant, conf.Faults) {
	if h.Format == "claude" {
		h = fromClaude(h, origin)
	}
	h.Name = cmp.Or(h.Name, h.Pack)
	if site.Package != nil && h.Name != "" {
		h.Name = site.Package.Name + "/" + h.Name
	}
	p, faults := newParticipant(h.Name, h.Event, h.Tools, h.Timeout)
	conf.OneOf(&faults, "on_failure", h.OnFailure, hooks.Deny, hooks.Allow)
	p.site, p.failOpen, p.digest = site, h.OnFailure == hooks.Allow, site.Digest(h)
	p.program = launch.Program{
		Kind: launch.Hook, Name: h.Name, Origin: origin,
		Argv: h.Command, Dir: h.Dir, Env: h.Env, PassEnv: h.PassEnv, URL: h.URL, Headers: h.Headers,
		Terms: launch.Term("on_failure", cmp.Or(h.OnFailure, hooks.Deny), true),
	}
	p.monitor, p.instead, p.remembers = h.Mode == hooks.Monitor, h.Instead, h.Remember != ""
	checkKeys(h, &faults)
	checkState(h, &faults)
	p.checkGrant(h, &faults)
	if p.asker = newAsker(p, h, &faults); !p.isRule() { // which starts nothing
		site.Check(p.program, &faults)
	}
	return p, faults
}

// checkKeys refuses a key that this kind of hook would ignore, since its author expects it to count.
func checkKeys(h hooks.Hook, faults *conf.Faults) {
	conf.OneOf(faults, "format", h.Format, "claude")
	conf.OneOf(faults, "mode", h.Mode, hooks.Monitor, "enforce")
	for _, key := range []struct {
		name        string
		given, fits bool
		needs       string
	}{
		{"when", h.When != "", len(h.Command) == 0 && h.URL == "", `a hook with no "command" or "url"`},
		{"pack", h.Pack != "", len(h.Command) == 0 && h.URL == "" && h.When == "", `a hook with no "command", "url" or "when"`},
		{"redact", h.Redact, len(h.Command) == 0 && h.URL+h.When+h.Pack == "", `a hook with no "command", "url", "when" or "pack"`},
		{"patterns", len(h.Patterns) > 0, h.Redact, `"redact": true`},
		{"decision", h.Decision != "", h.When != "" || h.Pack != "", `"when" or "pack"`},
		{"except", len(h.Except) > 0, h.Pack != "", `"pack"`},
		{"reason", h.Reason != "", h.When != "", `"when"`},
		{"set", len(h.Set) > 0, h.When != "", `"when"`},
		{"clear", len(h.Clear) > 0, h.When != "", `"when"`},
		{"limit", h.Limit != hooks.Limit{}, h.When != "", `"when"`},
		{"scope", h.Scope != "", len(h.Set)+len(h.Clear) > 0 || h.Limit != hooks.Limit{}, `"set", "clear" or "limit"`},
		{"headers", len(h.Headers) > 0, h.URL != "", `"url"`},
		{"resident", h.Resident, len(h.Command) > 0 && h.Format == "", `"command", and no "format"`},
		{"format", h.Format != "", len(h.Command) > 0, `"command"`},
		{"cwd", h.Dir != "", len(h.Command) > 0, `"command"`},
		{"env", len(h.Env) > 0, len(h.Command) > 0, `"command"`},
	} {
		if key.given && !key.fits {
			faults.Add(key.name, "this goes only with %s", key.needs)
		}
	}
}

func newParticipant(name string, event hooks.Event, tools []string, timeout time.Duration) (*Participant, conf.Faults) {
	var faults conf.Faults
	if strings.TrimSpace(name) == "" {
		faults.Add("name", "a name is needed: denials and the log say who decided")
	}
	conf.OneOf(&faults, "event", event, hooks.PreToolUse, hooks.PostToolUse)
	p := &Participant{name: name, event: cmp.Or(event, hooks.PreToolUse), timeout: cmp.Or(timeout, defaultTimeout)}
	if tools != nil {
		p.patterns, p.tools = tools, roster.Only(tools...)
	}
	if err := p.tools.Check(); err != nil {
		faults.Add("tools", "%v", err)
	}
	return p, faults
}
