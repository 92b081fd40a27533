// Package copies makes private copies of code for sessions, and gets the work out again as a patch.
//
// A copy is two folders: the one that is worked in, and a snapshot to compare it with.
// Sources and copies are both strangers' input, and may change while they are read.
package copies

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/basisd/basisd/internal/text/plain"
)

// Kind is where a copy comes from.
type Kind string

// The kinds of source.
const (
	Demo Kind = "demo"
	Path Kind = "path"
	Git  Kind = "git"
)

const maxSpec = 4096

// Spec names a source. Only Parse and Within make one that Make takes.
type Spec struct {
	Kind Kind
	Name string // safe to store and show: "demo:notes-api", a folder's absolute path, a URL without credentials
	Ref  string

	source   string      // the demo's name, the folder or the URL
	login    *string     // a URL's credentials, behind a pointer so that no format prints them
	confined bool        // by Within
	root     string      // of a confined folder, with no link in it
	rootInfo fs.FileInfo // which folder that was
}

// Refusal is the error for whatever is the caller's fault.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error {
	return &Refusal{plain.Line(fmt.Sprintf(format, args...))}
}

// Parse reads a spec: demo:NAME, a folder or a git URL. It does not look whether the source exists.
func Parse(text, ref string) (Spec, error) {
	s, err := parse(text)
	switch {
	case err != nil:
		return Spec{}, err
	case ref != "" && s.Kind != Git:
		return Spec{}, refuse("a ref needs a git URL, and %s is copied as it is: leave out the ref", s.Name)
	case ref != "" && !validRef(ref):
		return Spec{}, refuse("%q is not a ref: give a branch, a tag or a full commit id", plain.Cut(ref, 80))
	}
	s.Ref = ref
	return s, nil
}

// parse quotes no text that it has not understood, which may hold a password.
func parse(text string) (Spec, error) {
	scheme, rest, hasColon := strings.Cut(text, ":")
	switch {
	case strings.TrimSpace(text) == "":
		return Spec{}, refuse("the workspace is empty: give demo:NAME, a folder or a git URL")
	case len(text) > maxSpec:
		return Spec{}, refuse("the workspace is over %d bytes long: give demo:NAME, a folder or a git URL", maxSpec)
	case strings.ContainsFunc(text, isControl):
		return Spec{}, refuse("the workspace has a line break or another control character in it: remove that")
	case !hasColon || strings.Contains(scheme, "/"): // as git tells a path from host:path
		return parseFolder(text)
	case scheme == "demo":
		if _, err := demo(rest); err != nil {
			return Spec{}, err
		}
		return Spec{Kind: Demo, Name: text, source: rest}, nil
	case strings.EqualFold(scheme, "file"):
		u, err := url.Parse(text)
		if err != nil || u.User != nil || u.Host != "" && u.Host != "localhost" || u.Path == "" || strings.ContainsAny(text, "?#") {
			return Spec{}, refuse("a file URL names a folder of this machine: write file:///PATH, or just the path")
		}
		return parseFolder(u.Path)
	}
	r, err := parseRemote(text)
	if err != nil {
		return Spec{}, err
	}
	address := r.origin + r.path
	return Spec{Kind: Git, Name: plain.Line(address), source: address, login: r.login}, nil
}

func parseFolder(text string) (Spec, error) {
	dir, err := absolute(text)
	if err != nil {
		return Spec{}, err
	}
	return Spec{Kind: Path, Name: plain.Line(dir), source: dir}, nil
}

// absolute takes ".." by the text, as cd does. Asking the disk would tell whether the name before it exists.
func absolute(dir string) (string, error) {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", refuse("~ has no meaning, because %v: give the folder's full path", err)
		}
		dir = home + dir[1:]
	}
	return filepath.Abs(dir)
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }
