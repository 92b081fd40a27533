package connect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/basisd/basisd/internal/agents"
)

// Hook is `basisd hook`, as one of an agent's files has it for one event.
type Hook struct {
	File, Line string
	Event      agents.Event
	Ours       bool // connect wrote the line
	Optional   bool
	Standby    bool
	InProject  bool // the file comes with the repository

	gaps []gap
}

func (h Hook) String() string { return fmt.Sprintf("%s hook in %s", h.Event.Name, h.File) }

// gap is a way in which an entry lets a call run unjudged.
type gap struct {
	what, mend string
	total      bool // it blocks nothing at all
	ours       bool // connect mends it, in an entry that it wrote
}

// hooksIn returns the entries of a file that run our hook, whoever wrote them.
func (p Project) hooksIn(path string) []Hook {
	text, _, _ := read(path)
	return p.hooksOf(path, text)
}

func (p Project) hooksOf(path, text string) (found []Hook) {
	if p.Settings.Script != "" {
		return p.scriptHooks(path, strings.ReplaceAll(strings.TrimPrefix(text, bom), "\r\n", "\n"))
	}
	settings, _ := decode(path, []byte(text))
	for _, event := range p.Events {
		groups, _ := dig(settings, "hooks", event.Name).([]any)
		for _, group := range groups {
			entries, _ := dig(group, "hooks").([]any)
			for _, entry := range append(entries, group) {
				if line, _ := dig(entry, p.Settings.Hook.Command).(string); runsHook(p.Agent, line) {
					found = append(found, Hook{
						File: path, Line: line, Event: event, Ours: isOurs(p.Agent, line),
						Optional: line == hookLine(p.Agent, optional), Standby: strings.Contains(line, "--standby"),
						gaps: append(p.syntaxGaps(path, text), p.gaps(group, entry)...),
					})
				}
			}
		}
	}
	return found
}

func (p Project) scriptHooks(path, text string) (found []Hook) {
	if !strings.HasPrefix(text, scriptMark) {
		return nil
	}
	h := Hook{File: path, Line: "basisd hook " + p.Name, Ours: true}
	h.Optional, h.Standby = strings.Contains(text, "optional: true"), strings.Contains(text, "standby: true")
	if !slices.ContainsFunc(modes, func(m mode) bool { return text == hookScript{p.Agent, m}.text() }) {
		h.gaps = []gap{{what: "has been edited, or is of another release", mend: "write it again", ours: true}}
	}
	for _, h.Event = range p.Events {
		found = append(found, h)
	}
	return found
}

// syntaxGaps finds what we can read in a file, and the agent cannot.
func (p Project) syntaxGaps(path, text string) (gaps []gap) {
	for _, syntax := range p.Settings.Hook.Rejects {
		if !isTOML(path) && has(text, syntax) {
			what := fmt.Sprintf("is in a file with %s, which %s cannot read", syntax, p.Title)
			gaps = append(gaps, gap{what: what, mend: "take that out", total: true})
		}
	}
	return gaps
}

func has(text string, syntax agents.Syntax) bool {
	root, err := parseJSON(strings.TrimPrefix(text, bom))
	switch {
	case err != nil:
		return false
	case syntax == agents.ByteOrderMark:
		return strings.HasPrefix(text, bom)
	case syntax == agents.TrailingComma:
		return root.hasTrailingComma()
	}
	return root.hasComment()
}

func (p Project) gaps(group, entry any) (gaps []gap) {
	format := p.Settings.Hook
	wanted, _ := decode("", fmt.Appendf(nil, format.JSON, `""`))
	if matcher, _ := dig(group, "matcher").(string); !slices.Contains([]string{"", "*", ".*"}, matcher) {
		what := fmt.Sprintf("has the matcher %q, so other tools are not guarded", matcher)
		gaps = append(gaps, gap{what: what, mend: "take the matcher out"})
	}
	timeout, err := strconv.ParseFloat(fmt.Sprint(dig(entry, format.Timeout)), 64)
	if least, _ := strconv.ParseFloat(fmt.Sprint(wanted[format.Timeout]), 64); err == nil && timeout < least {
		what := fmt.Sprintf("has a timeout of %v, and a call runs once that is up", timeout)
		gaps = append(gaps, gap{what: what, mend: fmt.Sprint("make it ", least)})
	}
	if key := format.FailsShut; key != "" && dig(entry, key) != wanted[key] {
		what := fmt.Sprintf("lacks %q: %s, so a call runs if the hook fails", key, quote(wanted[key]))
		gaps = append(gaps, gap{what: what, mend: "add it", ours: dig(entry, key) == nil})
	}
	for _, key := range weakening {
		switch value, waits := dig(entry, key), !strings.HasPrefix(key, "async"); {
		case value == nil || value == false:
		case waits:
			gaps = append(gaps, gap{what: fmt.Sprintf("has %q, so it is not run for every call", key), mend: "take that out", ours: true})
		default:
			what := fmt.Sprintf("has %q, so no call waits for it", key)
			gaps = append(gaps, gap{what: what, mend: "take that out", ours: true, total: true})
		}
	}
	return gaps
}
