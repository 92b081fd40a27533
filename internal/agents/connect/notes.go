package connect

import (
	"fmt"
	"slices"
	"strings"
)

// review says which entries of a file are the user's own, and where one would still let calls through.
func (plan *Plan) review(p Project, r Request, c Change) {
	for _, h := range p.hooksOf(c.Path, c.after) {
		if !h.Ours {
			plan.Notes = append(plan.Notes, fmt.Sprintf("The %s is set up by hand, and stays as it is: %s", h, h.Line))
		}
		for _, g := range h.gaps {
			switch text := fmt.Sprintf("the %s %s: %s", h, g.what, g.mend); {
			case r.Remove, g.total && h.Event != p.Events[0]: // it is the same for the others, and said once
			case g.total:
				plan.Off = append(plan.Off, text)
			default:
				plan.Warnings = append(plan.Warnings, text)
			}
		}
	}
}

// notes says what a request leaves for the user to know or do.
func (p Project) notes(r Request) (notes []string) {
	f, other := p.files(), p.user
	if r.User {
		f, other = other, f
	}
	text, _, _ := read(f.Servers)
	if state, _ := (serverEntry{p.Settings.Server, f.Servers, r.Optional}).state(strings.TrimPrefix(text, bom)); state == tailored {
		notes = append(notes, fmt.Sprintf("The basisd server in %s is set up by hand, and stays as it is. connect would write: %s",
			f.Servers, strings.ReplaceAll(strings.TrimSpace(p.Settings.Server.Entry), "\n", "; ")))
	}
	switch {
	case r.Remove && other != f && slices.ContainsFunc(p.hooksIn(other.Hooks), func(h Hook) bool { return !h.Standby }):
		return append(notes, fmt.Sprintf("The hook is still in %s.", other.Hooks))
	case r.Remove:
		return notes
	case r.User:
		return append(notes, p.Settings.Next...)
	}
	notes = append(notes, "Commit the project's settings, so that its worktrees and your teammates have them.")
	if !p.hasUserHook() {
		notes = append(notes, p.machineNotes()...)
	}
	return append(notes, p.Settings.Next...)
}

// machineNotes explains the hook that is on this machine alone.
func (p Project) machineNotes() (notes []string) {
	switch {
	case p.Settings.Standby:
		notes = []string{"A second hook, in your own settings, guards this repository when the project's are not read. " +
			"It does nothing elsewhere."}
	case p.localFile() != "":
		const note = "%s has a second hook, for when the project's settings are not read. Do not commit that one."
		notes = []string{fmt.Sprintf(note, p.Settings.Local)}
	case p.Settings.RootOnly:
		const note = "Outside git, only `basisd connect %s --user` guards %s when it starts in a subfolder."
		return []string{fmt.Sprintf(note, p.Name, p.Title)}
	}
	if p.Settings.RootOnly {
		const note = "Each teammate must run `basisd connect %s` too: %s reads the project's settings only when it starts at the root."
		notes = append(notes, fmt.Sprintf(note, p.Name, p.Title))
	}
	return notes
}
