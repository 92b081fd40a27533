package action

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
	if arg.pattern != "" && !t.remote && len(arg.pattern) <= maxPath && (t.dir.known() || path.IsAbs(arg.text)) {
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

// globbed lists what a file tool's patterns may match. Such a tool is less
// strict than a shell: it takes ** and braces, finds dot files, and ignores case.
func (t *tracer) globbed(patterns []string) {
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(path.Clean(word{text: pattern}.under(t.dir).text))
		// A plain name is looked for too, since its case may differ. So are the folders before it, as far as the root.
		if inside, ok := strings.CutPrefix(base+"/", t.root+"/"); ok {
			base, rest = t.root, escapeGlob.Replace(inside)+rest
		}
		t.globBelow(base, "", strings.ToLower(rest))
	}
}

// globBelow lists the files in base/dir whose paths from base match a pattern.
func (t *tracer) globBelow(base, dir, pattern string) {
	for _, entry := range t.readNames(base+"/"+dir, maxWalked) {
		name := dir + entry
		if t.walked++; !t.within(t.walked, maxWalked) {
			return
		}
		if doublestar.MatchUnvalidated(pattern, strings.ToLower(name)) {
			t.touch(word{text: base + "/" + name}, read)
		}
		if !mayLeadTo(pattern, strings.ToLower(name)) {
			continue
		}
		if info, err := t.lstat(base + "/" + name); err == nil && (info.IsDir() || !strings.Contains(pattern, "**")) { // ** follows no link
			t.globBelow(base, name+"/", pattern)
		}
	}
}

// mayLeadTo reports whether a pattern could match something in a folder. Tools leave out git's and npm's unless they are named.
func mayLeadTo(pattern, dir string) bool {
	if name := path.Base(dir); (name == ".git" || name == "node_modules") && !strings.Contains(pattern, name) {
		return false
	}
	elements := strings.Split(pattern, "/")
	for i, name := range strings.Split(dir, "/") {
		switch {
		case strings.Contains(elements[i], "**") || !doublestar.ValidatePattern(elements[i]): // as with braces around a slash
			return true
		case i == len(elements)-1 || !doublestar.MatchUnvalidated(elements[i], name):
			return false
		}
	}
	return true
}

func (t *tracer) entries(dir string) []string {
	entries := t.readNames(word{text: dir}.under(t.dir).text, maxLooks)
	t.look(len(entries))
	return entries
}
