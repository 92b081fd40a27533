package secret

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/internal/config/stamp"
)

// maxFile is how much of a file is searched.
const maxFile = 16 << 20

// Source gives the Scanner of a workspace. It reads and compiles nothing until it is asked.
type Source struct {
	Patterns []string // regular expressions that passed CheckPattern
	Jail     string   // if set, no file outside this folder is read, through a link or otherwise

	mu      sync.Mutex
	dirs    []string
	stamps  stamp.Set
	scanner *Scanner
}

// CheckPattern says what is wrong with a regular expression, without compiling it.
func CheckPattern(pattern string) error {
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err
}

// Scanner returns one that knows the values which the .env files in some folders have now.
func (s *Source) Scanner(dirs ...string) *Scanner {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scanner != nil && slices.Equal(dirs, s.dirs) && s.stamps.Holds() {
		return s.scanner
	}
	// Each is stamped before it is read, so that no change goes unnoticed.
	s.dirs, s.stamps = dirs, stamp.Take(dirs...)
	var values []value
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if path := filepath.Join(dir, e.Name()); isEnvFile(e.Name()) {
				s.stamps[path] = stamp.Take(path)[path]
				values = append(values, valuesIn(s.Read(path))...)
			}
		}
	}
	var patterns []*regexp.Regexp
	if s.scanner != nil {
		patterns = s.scanner.patterns
	}
	for _, pattern := range s.Patterns[len(patterns):] {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	s.scanner = newScanner(values, patterns)
	return s.scanner
}

// Read returns the text of the regular file at an absolute path, or "" if there is none that may be read.
func (s *Source) Read(path string) string {
	stat, open := os.Stat, os.OpenFile
	if s.Jail != "" {
		root, err := os.OpenRoot(s.Jail)
		if err != nil {
			return ""
		}
		defer root.Close()
		stat, open = root.Stat, root.OpenFile
		path, _ = filepath.Rel(s.Jail, path)
	}
	// Some password managers serve .env from a pipe, and ask their user when it is opened.
	if info, err := stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	_ = file.SetReadDeadline(time.Now().Add(time.Second)) // in case it has just become a pipe
	data, _ := io.ReadAll(io.LimitReader(file, maxFile))
	return string(data)
}
