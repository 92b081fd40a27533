package guide

import (
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/text/plain"
)

// Context renders the instructions for the system prompt, or "" if there are none.
func (g *Guide) Context() string {
	var entries []string
	for _, i := range g.Instructions {
		entries = append(entries, fmt.Sprintf("\n<instructions path=%q>\n%s\n</instructions>", i.Path, i.Text))
	}
	return section("Follow these instructions from the user and the repository. Where they differ, the later one holds.", entries)
}

// SkillIndex lists the skills that the model may load, or is "" if there are none.
func (g *Guide) SkillIndex() string {
	var entries []string
	for _, s := range g.Skills {
		if !s.Hidden {
			entries = append(entries, fmt.Sprintf("- %s: %s", s.Name, s.Description))
		}
	}
	const intro = "Skills are instructions for particular tasks. When one fits the task, call load_skill with its name before you start."
	return section(intro, entries)
}

// MemoryIndex lists the memories and, given a writable folder, says how to add one.
func (g *Guide) MemoryIndex(writable string) string {
	var entries []string
	for _, m := range g.Memories {
		entries = append(entries, fmt.Sprintf("- %s (%s): %s", m.Name, plain.Line(m.Path), m.Description))
	}
	index := section("Memories are notes from earlier conversations. When one bears on the task, read its file.", entries)
	if writable == "" {
		return index
	}
	return strings.TrimSpace(fmt.Sprintf(`%s

To remember something in later conversations, use write_file to create %s/NAME.md, one fact to a file.
Start it with front matter between two lines of ---: name, description (one line, saying when it matters) `+
		`and type (user, feedback, project or reference).`,
		index, plain.Line(writable)))
}

func section(heading string, entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	return heading + "\n" + strings.Join(entries, "\n")
}
