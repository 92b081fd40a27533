// Package stamp notices that files have changed, by looking at them. Unlike
// the kernel's notifications, that follows links, renames and folders that
// do not exist yet, works on any file system, and has no per-user limit.
package stamp

import (
	"io/fs"
	"maps"
	"os"
	"slices"
)

// Set is some paths as they were at one moment. A missing file has a nil entry.
type Set map[string]fs.FileInfo

// Take stamps paths.
func Take(paths ...string) Set {
	s := make(Set, len(paths))
	for _, path := range paths {
		s[path], _ = os.Stat(path)
	}
	return s
}

// Again stamps the same paths as they are now.
func (s Set) Again() Set { return Take(slices.Collect(maps.Keys(s))...) }

// Equal reports whether both have the same paths, in the same state.
func (s Set) Equal(other Set) bool {
	return maps.EqualFunc(s, other, func(a, b fs.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}
