package action

import (
	"strings"

	"github.com/basisd/basisd/tool"
)

// Patch is text that a command gives to apply_patch, which Codex puts on its shell's PATH.
type Patch struct{ Text, Dir string }

// Patches returns the patches that a plan applies, once for each folder that they may apply in.
func Patches(plan tool.Plan, root string) []Patch { return trace(plan, root, root, false).patches }

// PatchHeader reads a line of a patch that names a file. Codex overlooks
// white space around a header, so all that could be one counts.
func PatchHeader(line string) (verb, file string, ok bool) {
	header, marked := strings.CutPrefix(strings.TrimSpace(line), "*** ")
	verb, file, ok = strings.Cut(header, ":")
	switch verb {
	case "Add File", "Update File", "Delete File", "Move to":
		return verb, strings.TrimSpace(file), marked && ok
	}
	return "", "", false
}

func (t *tracer) applyPatch(args []word) {
	patch := t.stdin
	if len(args) > 0 {
		patch = args[0]
	}
	names := t.patch(patch.text)
	t.Opaque = t.Opaque || !names || !patch.known()
	// Codex may take a here-document as it is written, with no shell to expand it.
	if !strings.HasPrefix(patch.document, patch.text) {
		t.patch(patch.document)
	}
}

// patch lists the files of a patch, and reports whether it names any.
func (t *tracer) patch(text string) bool {
	if !t.spend(len(text)) {
		return false
	}
	var files []string
	for line := range strings.Lines(text) {
		if _, file, ok := PatchHeader(line); ok {
			if strings.HasPrefix(file, "~/") {
				file = t.value("HOME").text + file[1:]
			}
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return false
	}
	t.named(files, write)
	t.patches = append(t.patches, Patch{text, t.dir.text})
	return true
}
