package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// Consent is what a user agrees to for one entry of a repository.
type Consent struct {
	Kind, Name string
	File       string
	Line       int
	Terms      []string // what the digest covers, a line each
	Digest     string
}

// NoConsentError is the refusal of a program by the gate or, in a private copy, by the operator's settings.
type NoConsentError struct{ Err error }

func (e *NoConsentError) Error() string { return e.Err.Error() }
func (e *NoConsentError) Unwrap() error { return e.Err }

// NeedsConsent reports whether a repository names the program. A rule starts nothing, and needs none unless it grants.
func (p Program) NeedsConsent() bool { return p.Origin.Scope == conf.Workspace && p.hasPower() }

func (p Program) hasPower() bool { return p.reachesOut() || p.Kind == Grant }

func (p Program) reachesOut() bool { return len(p.Argv) > 0 || p.URL != "" }

// Permit asks the gate about a program, as it is at this moment.
func (s Site) Permit(p Program) error {
	if err := s.refusal(p); err != nil {
		return err
	}
	return s.Ask(s.Question(p))
}

// Question returns what the gate is asked about a program, or nil if nothing.
func (s Site) Question(p Program) *Consent {
	if s.Gate == nil || !p.NeedsConsent() && (!s.Draft || !p.hasPower()) {
		return nil
	}
	return new(s.Consent(p))
}

// Ask puts a question to the gate.
func (s Site) Ask(question *Consent) error {
	if question == nil {
		return nil
	}
	if err := s.Gate(*question); err != nil {
		return &NoConsentError{err}
	}
	return nil
}

// Consent describes a program for its user to agree to. The digest is taken
// of the very lines that the user is shown, and is stored: their form must not change.
func (s Site) Consent(p Program) Consent {
	if s.Package != nil {
		return PackageConsent(s.Package.Entry)
	}
	terms := slices.Concat(
		Term("command", p.Argv, len(p.Argv) > 0),
		Term("cwd", p.Dir, p.Dir != ""),
		Term("env", p.Env, len(p.Env) > 0),
		Term("pass_env", p.PassEnv, len(p.PassEnv) > 0),
		Term("url", p.URL, p.URL != ""),
		Term("headers", p.Headers, len(p.Headers) > 0),
		p.Terms,
	)
	if p.Kind == Hook {
		terms = append(terms, s.namedFiles(p)...)
	}
	return Consent{p.Kind, p.Name, p.Origin.File, p.Origin.Line, terms, Digest(p.Kind, p.Name, terms)}
}

// Term renders one line of a consent, or none if it does not apply.
func Term(key string, value any, applies bool) []string {
	if !applies {
		return nil
	}
	return []string{key + ": " + string(rawjson.Must(value))}
}

// namedFiles digests the repository's files that a hook's command names, so
// that a guard cannot be edited behind its user's back.
func (s Site) namedFiles(p Program) (terms []string) {
	for _, path := range s.Named(p) {
		if term := s.fileTerm(p, path); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// Named returns the files that a command names: its Code, and any argument or flag's value that is one.
func (s Site) Named(p Program) []string {
	paths, v := s.Code(p), s.Vars(p)
	dir := s.StartDir(p, v.Expand)
	for _, word := range p.Argv[min(1, len(p.Argv)):] {
		word = v.Expand(word)
		_, flagValue, _ := strings.Cut(word, "=")
		paths = append(paths, within(dir, word), within(dir, flagValue))
	}
	files := s.files(p)
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool { return !isRegular(files, path) })
}

func isRegular(files child.Files, path string) bool {
	info, err := files.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Code returns the files that a command is seen to run: its program, and the scripts among its arguments.
func (s Site) Code(p Program) []string {
	if len(p.Argv) == 0 {
		return nil
	}
	v, files, root := s.Vars(p), s.files(p), s.RootOf(p)
	program, _ := locate(files, v.Expand(p.Argv[0]), s.base(p), s.environment(p, v, nil)["PATH"])
	paths := []string{program}
	fromRoot := strings.NewReplacer(root+"/", "./", root+`"/`, "./", "$BASIS_WORKDIR", ".", "$CLAUDE_PROJECT_DIR", ".", `"`, "")
	for _, word := range p.Argv[1:] {
		paths = append(paths, scriptsIn(files, fromRoot.Replace(v.Expand(word)), s.StartDir(p, v.Expand), root)...)
	}
	return paths
}

var scriptExtensions = []string{".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jq", ".awk"}

// scriptsIn finds the programs that inline shell text mentions. Its other
// words are left alone: they may be a log that the hook writes, or a name that it looks for.
func scriptsIn(files child.Files, text string, dirs ...string) (paths []string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>\"'`", r) }) {
		for _, dir := range dirs {
			info, err := files.Stat(within(dir, word))
			if err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, filepath.Ext(word))) {
				paths = append(paths, within(dir, word))
			}
		}
	}
	return paths
}

func (s Site) fileTerm(p Program, path string) string {
	name, err := filepath.Rel(s.RootOf(p), path)
	if err != nil || !filepath.IsLocal(name) {
		return ""
	}
	sum, err := FileDigest(s.files(p), path)
	if err != nil {
		sum = "unreadable"
	}
	return fmt.Sprintf("file: %s sha256 %s", rawjson.Must(name), sum)
}

// FileDigest returns a file's SHA-256, in hex.
func FileDigest(files child.Files, path string) (string, error) {
	f, err := files.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}
