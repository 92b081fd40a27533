package tasks

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// makefile reads as much of make's language as says which targets there are. It takes every branch of a condition.
type makefile struct {
	*List
	variables map[string]string
	targets   []*target
	phony     []string
	help      map[string]string // from comments of the form "## NAME: text"

	// Where the reading is.
	comments []string
	rule     []*target
	defining int // how many defines are open
}

type target struct{ name, comment, prerequisites, recipe string }

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)
	makeComment  = regexp.MustCompile(`^((?:\\.|[^#])*)(.*)`)
	makeDefine   = regexp.MustCompile(`^(?:(?:override|export|private)\s+)*define\s+[^:=\s]`)
	makeBranch   = regexp.MustCompile(`^(ifn?eq|ifn?def|else|endif)(\s|\(|$)`)
	makeInclude  = regexp.MustCompile(`^([-s]?)include\s+([^:=\s].*)`)
	makeAssign   = regexp.MustCompile(`^(?:(?:override|export|private)\s+)*([^\s:=]+?)\s*(:*|[+?!])=\s*(.*)`)
	makeRule     = regexp.MustCompile(`^((?:\\:|[^:=;])+?)&?::?([^;]*);?(.*)`)
	makeHelp     = regexp.MustCompile(`^##\s*([\w.-]+)\s*:\s+(.+)`)
	makeVariable = regexp.MustCompile(`\$[({][^$(){}]*[)}]`)
)

// unknown stands for text that only make could work out.
const unknown = "\x00"

func readMakefile(l *List, text string) error {
	l.runWith("make", "-f", "GNUmakefile", "makefile", "Makefile")
	m := makefile{List: l, variables: map[string]string{}, help: map[string]string{}}
	m.read(text)
	for _, t := range m.targets {
		switch phony := slices.Contains(m.phony, t.name); {
		case isPrivate(t.name), strings.ContainsAny(t.name, "%$"+unknown), strings.TrimSpace(t.prerequisites+t.recipe) == "":
		case !phony && strings.ContainsAny(t.name, "./"):
		case !phony && m.makesFile(t):
			l.skip(t.name, "it seems to be a file; if it is not, list it under .PHONY")
		default:
			l.add(task{name: t.name, description: cmp.Or(m.help[t.name], t.comment)})
		}
	}
	return nil
}

// makesFile guesses, since many Makefiles do not declare their phony targets.
func (m *makefile) makesFile(t *target) bool {
	writes := regexp.MustCompile(`\$[({]?@|(\s-o|>|touch|mkdir( -p)?)\s*(\./)?` + regexp.QuoteMeta(t.name) + `(\s|;|$)`)
	linked := t.recipe == "" && strings.Contains(t.prerequisites+" ", ".o ") // by a built-in rule
	return exists(filepath.Join(m.dir, t.name)) || linked || writes.MatchString(t.recipe) || writes.MatchString(m.expand(t.recipe))
}

func (m *makefile) read(text string) {
	for line := range strings.SplitSeq(continuation.ReplaceAllString(text, " "), "\n") {
		switch trimmed := strings.TrimSpace(line); {
		case makeDefine.MatchString(trimmed) && line[0] != '\t':
			m.defining++
		case m.defining > 0:
			if strings.HasPrefix(trimmed, "endef") {
				m.defining--
			}
		case m.rule != nil && strings.HasPrefix(line, cmp.Or(m.variables[".RECIPEPREFIX"], "\t")):
			for _, t := range m.rule {
				t.recipe += line[1:] + "\n"
			}
			m.comments = nil
		case strings.HasPrefix(trimmed, "#"):
			if help := makeHelp.FindStringSubmatch(trimmed); help != nil {
				m.help[help[1]] = prose(help[2])
			}
			m.comments = append(m.comments, trimmed)
		case trimmed == "" || makeBranch.MatchString(trimmed):
			m.comments = nil
		default:
			m.statement(trimmed)
		}
	}
}

func (m *makefile) statement(line string) {
	parts, above := makeComment.FindStringSubmatch(line), m.comments
	code, beside := strings.TrimSpace(parts[1]), parts[2]
	m.rule, m.comments = nil, nil
	if set := makeAssign.FindStringSubmatch(code); set != nil {
		m.assign(set[1], set[2], set[3])
		return
	}
	if include := makeInclude.FindStringSubmatch(code); include != nil {
		m.includeAll(include[2], include[1] != "")
		return
	}
	rule := makeRule.FindStringSubmatch(m.expand(code))
	if rule == nil {
		return
	}
	names, prerequisites := strings.Fields(strings.ReplaceAll(rule[1], `\:`, ":")), rule[2]
	if slices.Contains(names, ".PHONY") {
		m.phony = append(m.phony, strings.Fields(strings.ReplaceAll(prerequisites, `\:`, ":"))...)
		m.comments = append(above, beside) // it often stands between a rule and its comment
		return
	}
	if strings.Contains(prerequisites, "=") { // a variable for these targets
		prerequisites = ""
	}
	for _, name := range names {
		t := m.target(name)
		t.comment = cmp.Or(prose(beside), t.comment, prose(above...))
		t.prerequisites, t.recipe = t.prerequisites+prerequisites, t.recipe+rule[3]
		m.rule = append(m.rule, t)
	}
}

func (m *makefile) target(name string) *target {
	if i := slices.IndexFunc(m.targets, func(t *target) bool { return t.name == name }); i >= 0 {
		return m.targets[i]
	}
	m.targets = append(m.targets, &target{name: name})
	return m.targets[len(m.targets)-1]
}

func (m *makefile) assign(name, operator, value string) {
	old, isSet := m.variables[name]
	switch value = m.expand(value); {
	case operator == "?" && isSet:
	case operator == "!":
		m.variables[name] = unknown
	case operator == "+":
		m.variables[name] = old + " " + value
	default:
		m.variables[name] = value
	}
}

// expand replaces the variables whose values are plain, from the inside out.
func (m *makefile) expand(text string) string {
	room := 16 << 10 // a few lines that each double a value would otherwise fill the memory
	for range 16 {
		text = makeVariable.ReplaceAllStringFunc(text, func(reference string) string {
			if value, ok := m.variables[reference[2:len(reference)-1]]; ok && len(value) <= room {
				room -= len(value)
				return value
			}
			return unknown
		})
	}
	return text
}

func (m *makefile) includeAll(patterns string, optional bool) {
	for pattern := range strings.FieldsSeq(m.expand(patterns)) {
		paths, _ := filepath.Glob(from(m.dir, pattern))
		if paths == nil && !optional {
			m.skip("include "+patterns, "only make could find or make it")
		}
		for _, path := range paths {
			if !slices.Contains(m.files, path) {
				m.include(path, func(text string) error { m.read(text); return nil })
			}
		}
	}
}
