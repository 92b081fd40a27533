package agents

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// change is what one of Codex's patches does to one file.
type change struct {
	path           string
	creates        bool
	removed, added []string // lines
}

const addFile = "*** Add File:"

var patchHeaders = []string{addFile, "*** Update File:", "*** Delete File:", "*** Move to:"}

// readPatch finds the files that a patch names, as seen from dir. Codex
// overlooks white space around a header, so all that could be one counts.
func readPatch(patch, dir string) ([]change, error) {
	var changes []change
	for line := range strings.Lines(patch) {
		bare := strings.TrimSpace(line)
		header := slices.IndexFunc(patchHeaders, func(h string) bool { return strings.HasPrefix(bare, h) })
		switch last := len(changes) - 1; {
		case header >= 0:
			name := strings.TrimSpace(bare[len(patchHeaders[header]):])
			if name == "" {
				return nil, fmt.Errorf("the patch has %q with no file after it", bare)
			}
			changes = append(changes, change{path: from(dir, name), creates: patchHeaders[header] == addFile})
		case last >= 0 && line[0] == '+':
			changes[last].added = append(changes[last].added, line[1:])
		case last >= 0 && line[0] == '-':
			changes[last].removed = append(changes[last].removed, line[1:])
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("there is no patch that names a file")
	}
	return changes, nil
}

func touched(changes []change) []string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// patchesIn reads the patches that shell text gives to apply_patch, which Codex puts on its shell's PATH.
func patchesIn(text, dir string) (changes []change, err error) {
	if !strings.Contains(text, "apply_patch") && !strings.Contains(text, "applypatch") {
		return nil, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, fmt.Errorf("the command may apply a patch, and cannot be read: %w", err)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok || err != nil {
			return err == nil
		}
		var found []change
		switch program, args := wordsOf(statement); {
		case program == "cd" && len(args) > 0:
			dir = from(dir, args[len(args)-1])
		case program == "apply_patch" || program == "applypatch":
			found, err = readPatch(strings.Join(append(args, documentsOf(statement)...), "\n"), dir)
		case slices.Contains([]string{"sh", "bash", "zsh"}, program) && len(args) > 1 && len(args[1]) < len(text):
			found, err = patchesIn(args[1], dir)
		}
		changes = append(changes, found...)
		return true
	})
	return changes, err
}

// wordsOf returns a simple command's program, by its base name, and its arguments.
func wordsOf(statement *syntax.Stmt) (program string, args []string) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", nil
	}
	for _, word := range call.Args {
		args = append(args, unquoted(word))
	}
	return path.Base(args[0]), args[1:]
}

// documentsOf returns the text that a statement writes out for its own stdin.
func documentsOf(statement *syntax.Stmt) []string {
	var texts []string
	for _, r := range statement.Redirs {
		if r.Hdoc != nil {
			var text strings.Builder
			_ = syntax.NewPrinter().Print(&text, r.Hdoc) // Codex takes it as written
			texts = append(texts, text.String())
		} else if r.Op == syntax.WordHdoc {
			texts = append(texts, unquoted(r.Word))
		}
	}
	return texts
}

// unquoted returns a word's value, or nothing if only a running shell could know it.
func unquoted(word *syntax.Word) string {
	known := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			known = false
		}
		return known
	})
	if !known {
		return ""
	}
	plain := *word
	plain.Parts = append([]syntax.WordPart{&syntax.SglQuoted{}}, word.Parts...) // keeps a leading ~ as it is
	value, _ := expand.Literal(&expand.Config{}, &plain)
	return value
}
