package connect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/agents"
	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
)

// Status is how well an agent is guarded in a project.
type Status struct {
	Hooks    []Hook // those that it would run wherever in the repository it started, or else those that it runs at the root
	RootOnly bool   // the latter
	Problems []Problem
}

// Problem is a way past the guard, and what closes it.
type Problem struct{ What, Mend string }

// Inspect reads the settings of an agent that starts in the current folder, and runs nothing.
func (p Project) Inspect() (s Status) {
	var inProject []Hook
	for dir := range p.checkout.Upward(p.root) {
		if file := p.Settings.Project.In(dir).Hooks; file != p.user.Hooks && (!p.Settings.AtTop || dir == p.dir()) {
			inProject = append(inProject, fromProject(p.hooksIn(file))...)
		}
	}
	s.Hooks = slices.DeleteFunc(p.hooksIn(p.user.Hooks), func(h Hook) bool { return h.Standby && !p.Connected() })
	for _, file := range p.Settings.SystemHooks {
		s.Hooks = append(s.Hooks, p.hooksIn(file)...)
	}
	inSubmodule := p.startsInSubmodule()
	if !inSubmodule {
		s.Hooks = append(s.Hooks, fromProject(p.hooksIn(p.localFile()))...)
	}
	switch {
	case len(s.Hooks)+len(inProject) == 0:
		s.Problems = []Problem{{"it is not connected", "basisd connect " + p.Name}}
		return s
	case inSubmodule && len(s.Hooks) == 0:
		s.Hooks, s.RootOnly = inProject, true
		s.Problems = []Problem{{"it is not guarded when started in a submodule", "basisd connect " + p.Name + " --user"}}
	case inSubmodule:
	case !p.Settings.RootOnly:
		s.Hooks = append(inProject, s.Hooks...)
	case len(s.Hooks) == 0:
		s.Hooks, s.RootOnly = inProject, true
		mend := p.reconnect(inProject[0])
		if !p.Settings.Standby && p.localFile() == "" {
			mend += " --user"
		}
		s.Problems = []Problem{{"on this machine it is guarded only when started at the project's root, not in a subfolder", mend}}
	}
	s.Problems = append(s.Problems, p.eventProblems(s.Hooks)...)
	for _, off := range p.switchedOff(false) {
		s.Problems = append(s.Problems, Problem{"its hooks are switched off in " + off, "change that setting"})
	}
	return s
}

func (p Project) startsInSubmodule() bool {
	start, _ := folders.Canonical(cmp.Or(p.Start, "."))
	here, _ := repo.Of(start)
	return folders.Holds(p.root, start) && here.Top != p.checkout.Top && here.IsSubmodule()
}

// reconnect returns the command that brings a hook's connection up to date.
func (p Project) reconnect(h Hook) string {
	command := "basisd connect " + p.Name
	if !h.InProject && !h.Standby {
		command += " --user"
	}
	if h.Optional && !h.Standby {
		command += " --optional"
	}
	return command
}

func fromProject(hooks []Hook) []Hook {
	for i := range hooks {
		hooks[i].InProject = true
	}
	return hooks
}

// eventProblems finds the events that no entry covers in full.
func (p Project) eventProblems(hooks []Hook) (problems []Problem) {
	connect := p.reconnect(hooks[0])
	var missing []string
	seen := map[gap]bool{}
	for _, event := range p.Events {
		entries := slices.DeleteFunc(slices.Clone(hooks), func(h Hook) bool { return h.Event != event })
		if len(entries) == 0 && event.Phase != agents.Prompting { // without which it only prompts more
			missing = append(missing, event.Name)
		}
		if len(entries) == 0 || slices.ContainsFunc(entries, func(h Hook) bool { return len(h.gaps) == 0 }) {
			continue
		}
		for _, g := range entries[0].gaps {
			mend := g.mend
			if g.ours && entries[0].Ours {
				mend = connect
			}
			if !seen[g] {
				problems, seen[g] = append(problems, Problem{fmt.Sprintf("the %s %s", entries[0], g.what), mend}), true
			}
		}
	}
	if missing != nil {
		problems = append(problems, Problem{"its connection has no hook for " + strings.Join(missing, ", "), connect})
	}
	return problems
}

// Distrusts says what the user has yet to agree to, in the agent, before it runs any of these hooks. It is "" if nothing.
func (p Project) Distrusts(hooks []Hook) (step string) {
	for _, h := range hooks {
		if p.Settings.Distrusts == nil || slices.Contains(p.Settings.SystemHooks, h.File) {
			return ""
		}
		c := agents.Connection{File: h.File, User: p.user, Read: valueAt}
		if h.InProject {
			c.Projects = []string{p.root, cmp.Or(p.checkout.Top, p.root), cmp.Or(p.checkout.Main(), p.root)}
		}
		if step = p.Settings.Distrusts(c); step == "" {
			return ""
		}
	}
	return step
}

// Notice is what to tell the user of a connected agent that is not fully guarded, or "".
func (p Project) Notice() string {
	s := p.Inspect()
	if len(s.Hooks) == 0 || len(s.Problems) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is not fully guarded: %s. To mend it: %s", p.Title, s.Problems[0].What, s.Problems[0].Mend)
}
