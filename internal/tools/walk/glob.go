package walk

import (
	"slices"
	"strings"
)

// segment is the part of a git glob between two slashes. It matches one name, or any number if it is **.
type segment []atom

// atom matches one byte, or any number if it is *. Git's globs know nothing of UTF-8.
type atom struct {
	star    bool
	literal byte
	set     *byteSet // if not nil, in place of literal
}

func (a atom) repeats() bool { return a.star }

func (a atom) matches(b byte) bool {
	if a.set != nil {
		return a.set.has(b)
	}
	return a.star || a.literal == b
}

func (s segment) repeats() bool {
	return len(s) > 1 && !slices.ContainsFunc(s, func(a atom) bool { return !a.star })
}

func (s segment) matches(name []byte) bool {
	// Most rules are a name or an extension, which the last byte settles.
	return len(s) > 0 && s[len(s)-1].matches(name[len(name)-1]) && matchAll(s, name)
}

// part is a segment, over names, or an atom, over bytes.
type part[T any] interface {
	repeats() bool
	matches(T) bool
}

// matchAll reports whether the parts account for every item. On a mismatch only
// the latest star takes more, so no pattern costs more than parts times items.
func matchAll[T any, P part[T]](parts []P, items []T) bool {
	p, i := 0, 0
	star, taken := -1, 0
	for i < len(items) {
		switch {
		case p < len(parts) && parts[p].repeats():
			star, taken = p, i
			p++
		case p < len(parts) && parts[p].matches(items[i]):
			p, i = p+1, i+1
		case star >= 0:
			taken++
			p, i = star+1, taken
		default:
			return false
		}
	}
	return !slices.ContainsFunc(parts[p:], func(rest P) bool { return !rest.repeats() })
}

// parseGlob returns nil for a glob that is malformed.
func parseGlob(glob string) (pattern []segment) {
	var current segment
	for glob != "" {
		c := glob[0]
		glob = glob[1:]
		switch {
		case c == '/':
			pattern, current = append(pattern, current), nil
		case c == '*':
			current = append(current, atom{star: true})
		case c == '?':
			current = append(current, atom{set: anyByte})
		case c == '[':
			var set *byteSet
			if set, glob = parseSet(glob); set == nil {
				return nil
			}
			current = append(current, atom{set: set})
		case c != '\\':
			current = append(current, atom{literal: c})
		case glob == "":
			return nil
		case !strings.HasPrefix(glob, "/"): // an escaped slash still separates
			current, glob = append(current, atom{literal: glob[0]}), glob[1:]
		}
	}
	if current.repeats() {
		// A final ** means what is inside a folder, and not the folder itself.
		pattern = append(pattern, segment{{star: true}})
	}
	return append(pattern, current)
}
