package action

import (
	"path"
	"slices"
	"strings"
)

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func hasWildcard(text string) bool {
	open := strings.IndexByte(text, '[')
	return strings.ContainsAny(text, "*?") || open >= 0 && strings.Contains(text[open:], "]")
}

// matches returns the files that an argument stands for: at least one, since a glob that matches nothing stays as it is.
func (t *tracer) matches(arg word) []word {
	if arg.files != nil && t.look(len(arg.files)) {
		return slices.Clip(arg.files)
	}
	var files []word
	if arg.pattern != "" && len(arg.pattern) <= maxPath && (t.dir.known() || path.IsAbs(arg.text)) {
		for _, name := range t.glob(arg) {
			files = append(files, word{text: name})
		}
	}
	if files == nil {
		return []word{{text: arg.text, tail: arg.tail, adrift: arg.adrift, pipe: arg.pipe}}
	}
	return files
}

// glob differs from filepath.Glob in being bounded, and in hiding dot files as a shell does.
func (t *tracer) glob(arg word) []string {
	found := []string{""}
	patterns := strings.Split(arg.pattern, "/")
	for i, element := range strings.Split(arg.text, "/") {
		var next []string
		for _, dir := range found {
			if !t.look(1) {
				return nil
			}
			if i > 0 {
				dir += "/"
			}
			if !hasWildcard(element) {
				next = append(next, dir+element)
				continue
			}
			pattern := strings.ReplaceAll(patterns[i], "[!", "[^")
			for _, name := range t.entries(dir) {
				if ok, _ := path.Match(pattern, name); ok && (name[0] != '.' || element[0] == '.') {
					next = append(next, dir+name)
				}
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(name string) bool {
		_, err := t.lstat(word{text: name}.under(t.dir).text)
		return err != nil
	})
}

// globbed lists what a file tool's patterns match. A ** is tried as no folder and as one.
func (t *tracer) globbed(patterns []string) {
	for _, pattern := range patterns {
		for _, each := range slices.Compact([]string{strings.ReplaceAll(pattern, "**/", ""), pattern}) {
			for _, name := range t.glob(word{text: each, pattern: each}) {
				t.touch(word{text: name}, read)
			}
		}
	}
}

func (t *tracer) entries(dir string) []string {
	entries := t.readNames(word{text: dir}.under(t.dir).text)
	t.look(len(entries))
	return entries
}
