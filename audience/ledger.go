// Package audience keeps a runtime's ledger of tool names: who holds each
// name, and for which audience. A workspace's audience is its canonical
// directory; a runtime's own tools are global.
//
// The ledger holds names, never tools, so no tool's code runs under its lock.
package audience

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Mode says whether two directories may use the same name.
type Mode int

const (
	// Exclusive gives a name to one directory at a time, unless both take it
	// from the same entry of the user's global files.
	Exclusive Mode = iota
	// Scoped gives each directory names of its own.
	Scoped
)

// Claim asks for one name.
type Claim struct {
	Name   string
	Source string // where the tool comes from, in words

	// Declaration identifies what was declared. Two opens of a directory share
	// a name when these are equal. It is empty for Go code, which cannot be compared.
	Declaration string

	// GlobalEntry identifies the entry in the user's global files that the
	// tool comes from, if it does.
	GlobalEntry string
}

// ConflictError is a refused claim.
type ConflictError struct {
	Name      string // the tool
	Source    string // the refused claim's source
	Holder    string // the holder's source
	HolderDir string // the holder's directory; empty for a global
}

func (e *ConflictError) Error() string {
	place := "the runtime"
	if e.HolderDir != "" {
		place = e.HolderDir
	}
	advice := "rename one of them"
	if strings.Contains(e.Source+e.Holder, "package:") { // whose tools its user cannot rename
		advice = `give the package a "tools" list that leaves it out`
	}
	return fmt.Sprintf("tool %q (%s): the name is held by %s in %s; %s", e.Name, e.Source, e.Holder, place, advice)
}

// Ledger records who holds each name. It is safe for concurrent use.
type Ledger struct {
	mode    Mode
	globals map[string]Claim

	mu    sync.Mutex
	names map[string]map[string][]*Lease // the holders, by name and then by directory
}

// NewLedger returns a ledger in which globals are held for every audience.
func NewLedger(mode Mode, globals ...Claim) (*Ledger, error) {
	byName, err := index(globals, "")
	if err != nil {
		return nil, err
	}
	return &Ledger{mode: mode, globals: byName, names: map[string]map[string][]*Lease{}}, nil
}

// Holds reports whether anyone holds the name.
func (l *Ledger) Holds(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, global := l.globals[name]
	return global || len(l.names[name]) > 0
}

// Lease is the names that one open of a directory holds.
type Lease struct {
	ledger *Ledger
	dir    string
	claims map[string]Claim
}

// Lease returns an empty lease for an open of dir.
func (l *Ledger) Lease(dir string) *Lease { return &Lease{ledger: l, dir: dir} }

// Claim makes claims the lease's names, in one step: all of them or, with a
// [*ConflictError], no change. It joins other opens of the directory only on equal declarations.
func (s *Lease) Claim(claims []Claim) error { return s.set(claims, true) }

// Replace is Claim for an open whose files have changed. Its declarations may
// differ from those of the directory's other opens, each of which keeps its own.
func (s *Lease) Replace(claims []Claim) error { return s.set(claims, false) }

// Release gives up every name.
func (s *Lease) Release() { _ = s.set(nil, false) }

func (s *Lease) set(claims []Claim, mustAgree bool) error {
	byName, err := index(claims, s.dir)
	if err != nil {
		return err
	}
	l := s.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range claims {
		if held, ok := s.claims[c.Name]; ok && held == c {
			continue
		}
		if holder, dir, refused := s.opponent(c, mustAgree); refused {
			return &ConflictError{c.Name, c.Source, holder.Source, dir}
		}
	}
	for name := range s.claims {
		l.remove(name, s)
	}
	for _, c := range claims {
		l.add(c.Name, s)
	}
	s.claims = byName
	return nil
}

// opponent finds the holder that stands in a claim's way.
func (s *Lease) opponent(c Claim, mustAgree bool) (holder Claim, dir string, found bool) {
	if global, ok := s.ledger.globals[c.Name]; ok {
		return global, "", true
	}
	dirs := s.ledger.names[c.Name]
	if s.ledger.mode == Exclusive {
		for dir, others := range dirs {
			if dir == s.dir {
				continue
			}
			for _, lease := range others {
				if other := lease.claims[c.Name]; c.GlobalEntry == "" || c.GlobalEntry != other.GlobalEntry {
					return other, dir, true
				}
			}
			break // directories that share a name share its entry, so one speaks for all
		}
	}
	for _, sibling := range dirs[s.dir] {
		switch other := sibling.claims[c.Name]; {
		case sibling == s:
		case c.Declaration == "" || other.Declaration == "":
			return other, s.dir, true
		case !mustAgree || c.Declaration == other.Declaration:
			return Claim{}, "", false
		default:
			holder, found = other, true
		}
	}
	return holder, s.dir, found
}

func (l *Ledger) add(name string, s *Lease) {
	if l.names[name] == nil {
		l.names[name] = map[string][]*Lease{}
	}
	l.names[name][s.dir] = append(l.names[name][s.dir], s)
}

func (l *Ledger) remove(name string, s *Lease) {
	dirs := l.names[name]
	if dirs[s.dir] = slices.DeleteFunc(dirs[s.dir], func(holder *Lease) bool { return holder == s }); len(dirs[s.dir]) == 0 {
		delete(dirs, s.dir)
	}
	if len(dirs) == 0 {
		delete(l.names, name)
	}
}

// index keys claims by name, and refuses a name that is claimed twice.
func index(claims []Claim, dir string) (map[string]Claim, error) {
	byName := make(map[string]Claim, len(claims))
	for _, c := range claims {
		if first, twice := byName[c.Name]; twice {
			return nil, &ConflictError{c.Name, c.Source, first.Source, dir}
		}
		byName[c.Name] = c
	}
	return byName, nil
}
