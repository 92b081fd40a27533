package agents

import (
	"errors"
	"fmt"
	"strings"

	"github.com/basisd/basisd/internal/policy/action"
	"github.com/basisd/basisd/tool"
)

// change is what one of Codex's patches does to one file.
type change struct {
	path           string
	creates        bool
	removed, added []string // lines
}

// readPatch finds the files that a patch names, as seen from dir.
func readPatch(patch, dir string) ([]change, error) {
	var changes []change
	for line := range strings.Lines(patch) {
		verb, name, header := action.PatchHeader(line)
		switch last := len(changes) - 1; {
		case header && name == "":
			return nil, fmt.Errorf("the patch has %q with no file after it", strings.TrimSpace(line))
		case header:
			changes = append(changes, change{path: from(dir, name), creates: verb == "Add File"})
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

// patchesIn reads the patches that shell text gives to apply_patch.
func patchesIn(text, root string) ([]change, error) {
	var changes []change
	for _, patch := range action.Patches(tool.Plan{Shell: text}, root) {
		found, err := readPatch(patch.Text, patch.Dir)
		if err != nil {
			return nil, err
		}
		changes = append(changes, found...)
	}
	return changes, nil
}
