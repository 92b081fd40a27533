package agents

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	file, err := parseShell(text)
	if err != nil {
		return nil, fmt.Errorf("the command may apply a patch, and cannot be read: %w", err)
	}
	start := dir
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok || err != nil {
			return err == nil
		}
		words, _ := wordsOf(statement)
		read, source := readPatch, ""
		switch program := programOf(words); {
		case program == "cd" && len(words) > 1:
			if dir = from(dir, words[len(words)-1]); statement.Pos().Offset() == 0 {
				start = dir
			}
			return true
		case program == "apply_patch" || program == "applypatch":
			source = strings.Join(append(words, documentsOf(statement, text)...), "\n")
		case slices.Contains([]string{"sh", "bash", "zsh"}, program) && len(words) > 2 && len(words[2]) < len(text):
			read, source = patchesIn, words[2]
		default:
			return true
		}
		// A cd that does not open the command may not have held, so both folders count.
		for _, dir := range slices.Compact([]string{start, dir}) {
			var found []change
			found, err = read(source, dir)
			changes = append(changes, found...)
		}
		return true
	})
	return changes, err
}

func programOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return filepath.Base(words[0])
}
