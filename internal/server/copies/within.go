package copies

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Within confines a spec to folders under roots and URLs under gitPrefixes, and keeps this
// machine's git and ssh credentials and settings from its clone. A demo passes.
func (s Spec) Within(roots, gitPrefixes []string) (Spec, error) {
	s.confined = true
	switch s.Kind {
	case Demo:
		return s, nil
	case Git:
		return s.underPrefix(gitPrefixes)
	}
	return s.underRoot(roots)
}

// underRoot has one answer for a folder that is outside and one that is missing:
// through a link in a root, any difference would tell what exists elsewhere.
func (s Spec) underRoot(roots []string) (Spec, error) {
	if len(roots) == 0 {
		return Spec{}, refuse("no folder may be copied, because no roots are set: use a demo, or ask the operator for a root")
	}
	if dir, _, ok := resolve(s.source); ok {
		for _, given := range roots {
			root, info, ok := resolve(given)
			if rel, err := filepath.Rel(root, dir); ok && err == nil && filepath.IsLocal(rel) {
				s.source, s.root, s.rootInfo = dir, root, info
				return s, nil
			}
		}
	}
	return Spec{}, refuse("the workspace is not a folder within the allowed roots: choose one in %s", strings.Join(roots, ", "))
}

// resolve returns a folder's path with no link in it.
func resolve(dir string) (string, os.FileInfo, bool) {
	path, err := absolute(dir)
	if err != nil || dir == "" {
		return "", nil, false
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", nil, false
	}
	info, err := os.Lstat(path)
	return path, info, err == nil && info.IsDir()
}

func (s Spec) underPrefix(prefixes []string) (Spec, error) {
	r, err := parseRemote(s.source)
	if err != nil {
		return Spec{}, err
	}
	if slices.ContainsFunc(strings.Split(strings.TrimSuffix(r.path, "/"), "/"), unclear) {
		return Spec{}, refuse("%s has a path that a server could read in two ways: write it with plain names, and no dot segments", s.Name)
	}
	var allowed []string
	for _, prefix := range prefixes {
		p, err := parseRemote(prefix)
		if err != nil {
			continue
		}
		under := strings.TrimSuffix(p.path, "/")
		if p.origin == r.origin && (under == "" || strings.HasPrefix(r.path+"/", under+"/")) {
			return s, nil
		}
		allowed = append(allowed, p.origin+p.path)
	}
	if allowed == nil {
		return Spec{}, refuse("no git URL may be cloned, because no git prefixes are set: use a demo, or ask the operator for a prefix")
	}
	return Spec{}, refuse("%s is not under an allowed git prefix: choose one under %s", s.Name, strings.Join(allowed, ", "))
}

// unclear reports whether some server might take a segment for anything but one name.
// Servers differ over what they decode, trim and split on, so it lists what is safe.
func unclear(segment string) bool {
	name, err := url.PathUnescape(segment)
	return err != nil || strings.Trim(name, ". ") == "" || strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-~+@ ", r)
	})
}
