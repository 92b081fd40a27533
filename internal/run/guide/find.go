package guide

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const skillFile = "SKILL.md"

// search is a walk of one place.
type search struct {
	*reader
	root, marker string
	found        []string
	links        []string // followed last, so that a file goes by its own name rather than a link's
	listed       int
}

// find returns the Markdown files under root or, given a marker, the files of that name.
// A folder that has one is a skill's own, and is searched no further.
func (r *reader) find(root, marker string) []string {
	if root == "" || !r.exists(root) {
		return nil
	}
	s := &search{reader: r, root: root, marker: marker}
	s.folder(root)
	for i := 0; i < len(s.links); i++ {
		info, err := os.Stat(s.links[i])
		// Among skills, a broken link was a folder, and is reported as one.
		s.visit(s.links[i], err == nil && info.IsDir() || err != nil && marker != "")
	}
	if s.listed > maxListed {
		r.problem(root, 0, "what it holds past the limit of %d files and folders: move some elsewhere", maxListed)
	}
	return s.found
}

func (s *search) visit(path string, isFolder bool) {
	switch marked := filepath.Join(path, s.marker); {
	case !isFolder:
		if s.marker == "" && isMarkdown(path) && s.exists(path) {
			s.found = append(s.found, path)
		}
	case s.marker != "" && s.exists(marked):
		// The folder must stay within bounds as well as the file: the model is sent there.
		if _, err := s.resolve(path); err != nil {
			s.unreadable(path, err)
			return
		}
		s.found = append(s.found, marked)
	case strings.Count(strings.TrimPrefix(path, s.root), "/") > maxDepth:
		s.problem(path, 0, "it is past the limit of %d folders deep: move it up", maxDepth)
	case s.exists(path):
		s.folder(path)
	}
}

func (s *search) folder(path string) {
	for _, entry := range s.list(path) {
		switch child := filepath.Join(path, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."): // .git, and what editors leave behind
		case strings.EqualFold(entry.Name(), s.marker) && path == s.root:
			s.problem(child, 0, "a skill has a folder of its own: move this to NAME/%s", s.marker)
		case strings.EqualFold(entry.Name(), s.marker):
			s.problem(child, 0, "a skill's file is called %s: rename it", s.marker)
		case entry.Type() == fs.ModeSymlink:
			s.links = append(s.links, child)
		default:
			s.visit(child, entry.IsDir())
		}
	}
}

// list returns a folder's entries by name: all or none, since a part would differ from one open to the next.
func (s *search) list(path string) []fs.DirEntry {
	if s.listed > maxListed {
		return nil
	}
	folder := s.open(path)
	if folder == nil {
		return nil
	}
	defer folder.Close()
	entries, err := folder.ReadDir(maxListed + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		s.unreadable(path, err)
		return nil
	}
	if s.listed += len(entries); s.listed > maxListed {
		return nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}
