package chain

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/policy/secret"
	"github.com/basisd/basisd/internal/process/launch"
)

// redactor masks the secrets in a result. Before a call, it keeps a mask from being written over what it stands for.
type redactor struct {
	root   string
	source *secret.Source
}

func newRedactor(site launch.Site, h hooks.Hook, faults *conf.Faults) redactor {
	source := &secret.Source{Patterns: slices.Clone(h.Patterns)}
	if site.Copy != nil {
		source.Jail = site.Root
	}
	for _, pattern := range h.Patterns {
		if err := secret.CheckPattern(pattern); err != nil {
			faults.Add("patterns", "%v: write a regular expression in Go's syntax, which has no lookaround or backreference", err)
		}
	}
	if h.Event != "" {
		faults.Add("event", `"redact" acts both before and after a call: remove this`)
	}
	return redactor{site.Root, source}
}

// scanner takes the root of the caller's workspace, which may be inside the hook's.
func (d redactor) scanner(workspace string) *secret.Scanner {
	return d.source.Scanner(slices.Compact([]string{d.root, workspace})...)
}

func (d redactor) ask(_ context.Context, r Request) (reply, error) {
	if r.Event == hooks.PreToolUse {
		return reply{Answer: d.guardWrites(r)}, nil
	}
	if result, changed := d.scanner(r.Workspace).MaskResult(r.result); changed {
		return reply{Answer: hooks.Answer{Decision: hooks.Replace, Reason: "it masked secrets in the output"}, result: &result}, nil
	}
	return reply{Answer: hooks.Answer{Decision: hooks.Allow}}, nil
}

func (d redactor) guardWrites(r Request) hooks.Answer {
	var mask string
	if len(r.Action.Writes) > 0 {
		mask = maskIn(r.plan.Input.Fields())
	}
	if mask == "" {
		return hooks.Answer{Decision: hooks.Allow}
	}
	for _, file := range r.Action.Writes {
		path := file
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Workspace, path)
		}
		if d.scanner(r.Workspace).Holds(d.source.Read(path)) {
			return hooks.Answer{Decision: hooks.Deny, Reason: fmt.Sprintf("%s holds a secret, and %s is only a mask that you were shown: "+
				"writing it would destroy the real value. Edit around that line, with no mask in the old or the new text, "+
				"or ask the user to change it.", file, mask)}
		}
	}
	return hooks.Answer{Decision: hooks.Allow}
}

// maskIn returns a mask that some string of an input has, or "".
func maskIn(value any) (mask string) {
	switch v := value.(type) {
	case string:
		return secret.FirstMask(v)
	case []any:
		for _, item := range v {
			mask = max(mask, maskIn(item))
		}
	case map[string]any:
		for _, member := range v {
			mask = max(mask, maskIn(member))
		}
	}
	return mask
}

func (p *Participant) redacts() bool {
	_, ok := p.asker.(redactor)
	return ok
}

// Masker returns a function that masks the secrets in text or JSON about such a request, for the log or a person.
func (c Chain) Masker(r hooks.Request) func(string) string {
	var scanners []*secret.Scanner
	for _, p := range c {
		if d, ok := p.asker.(redactor); ok && !p.monitor && p.matches(hooks.PostToolUse, r) {
			scanners = append(scanners, d.scanner(r.Workspace))
		}
	}
	return func(text string) string {
		for _, s := range scanners {
			text = s.MaskJSON(text)
		}
		return text
	}
}
