// Package stamp notices that files have changed, by looking at them. Unlike
// the kernel's notifications, that follows links, renames and folders that
// do not exist yet, works on any file system, and has no per-user limit.
package stamp

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// Set is some paths as they were at one moment. A missing file has a nil entry.
type Set map[string]*state

type state struct {
	device, inode uint64
	size          int64
	mode          uint32
	modified      unix.Timespec
	changed       unix.Timespec // which, unlike modified, no program can set back
}

// Take stamps paths.
func Take(paths ...string) Set {
	s := make(Set, len(paths))
	for _, path := range paths {
		s[path] = stateOf(path)
	}
	return s
}

func stateOf(path string) *state {
	var s unix.Stat_t
	switch err := unix.Stat(path, &s); {
	case errors.Is(err, unix.EINTR):
		return stateOf(path)
	case err != nil:
		return nil
	}
	return &state{uint64(s.Dev), s.Ino, s.Size, uint32(s.Mode), s.Mtim, s.Ctim} //nolint:unconvert // narrower on macOS
}

// Again stamps the same paths as they are now.
func (s Set) Again() Set { return Take(slices.Collect(maps.Keys(s))...) }

// Holds reports whether every path is still as it was.
func (s Set) Holds() bool {
	for path, was := range s {
		if !was.same(stateOf(path)) {
			return false
		}
	}
	return true
}

// Equal reports whether both have the same paths, in the same state.
func (s Set) Equal(other Set) bool { return maps.EqualFunc(s, other, (*state).same) }

func (a *state) same(b *state) bool { return a == b || a != nil && b != nil && *a == *b }
