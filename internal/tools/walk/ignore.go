package walk

import (
	"slices"
	"strings"
)

// ignorer is the ignore rules in force in one folder. Its methods return
// copies, so sibling folders can be read at once.
type ignorer struct {
	files []ruleFile // the weakest first
	names [][]byte   // the way to the folder, from the first that had rules
	off   bool       // nothing is ignored here or below
}

// ruleFile is one ignore file. Its rules see the names from depth on.
type ruleFile struct {
	rules []rule
	depth int
}

// rule is one line of an ignore file.
type rule struct {
	pattern     []segment
	anchored    bool // it matches a whole path, where others match the last name
	negated     bool
	foldersOnly bool
}

func (g ignorer) with(rules []rule) ignorer {
	if len(rules) > 0 {
		g.files = append(slices.Clip(g.files), ruleFile{rules, len(g.names)})
	}
	return g
}

func (g ignorer) below(name string) ignorer {
	if len(g.files) > 0 {
		g.names = append(slices.Clip(g.names), []byte(name))
	}
	return g
}

// ignores judges a name in the folder: the last rule that matches, in the nearest file, decides.
func (g ignorer) ignores(name string, isFolder bool) bool {
	names := g.below(name).names
	for _, file := range slices.Backward(g.files) {
		for _, r := range slices.Backward(file.rules) {
			if (isFolder || !r.foldersOnly) && r.matches(names[file.depth:]) {
				return !r.negated
			}
		}
	}
	return false
}

func (r rule) matches(names [][]byte) bool {
	if r.anchored {
		return matchAll(r.pattern, names)
	}
	return r.pattern[0].matches(names[len(names)-1])
}

// parseRules reads an ignore file. Like git, it drops a malformed line in silence.
func parseRules(text string) (rules []rule) {
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line = trimSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		if r.pattern = parseGlob(strings.TrimPrefix(line, "/")); r.pattern != nil {
			rules = append(rules, r)
		}
	}
	return rules
}

// trimSpaces drops trailing spaces, but not one that is escaped.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return line[:min(len(trimmed)+backslashes%2, len(line))]
}
