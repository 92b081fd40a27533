package action

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A search stops quietly at these, so that a large repository does not make every find opaque.
const (
	searchDepth   = 3
	searchEntries = 500
)

// search is what a find looks for under one of its starts.
type search struct {
	start word
	tests []string
}

// worthListing leaves out two cases. To read whatever is there is to search,
// as grep -r does; and to remove all of the start needs no list.
func (s *search) worthListing(how use) bool {
	switch below := narrowing(s.tests); {
	case how&write == 0:
		return how == read && below != "" && below != "**/*"
	case how == remove:
		return below != ""
	}
	return true
}

// nearTop returns what a search finds on disk in its first few levels. Dot files sort early, so they are seen first.
func (t *tracer) nearTop(s *search) (found []word) {
	if !s.start.under(t.dir).known() {
		return nil
	}
	low, high := s.number("-mindepth", 0), min(s.number("-maxdepth", searchDepth), searchDepth)
	left, cost := searchEntries, len(strings.Join(s.tests, " "))
	var visit func(name string, depth int)
	visit = func(name string, depth int) {
		full := word{text: name}.under(t.dir).text
		info, err := t.lstat(full)
		if left--; err != nil || !t.spend(cost+len(full)) {
			return
		}
		var entries []string
		if info.IsDir() {
			entries = t.readNames(full, maxLooks)
			t.spend(len(entries))
		}
		e := expression{rest: s.tests, name: name, info: info, entries: len(entries)}
		if depth >= low && e.selects() && depth > 0 {
			found = append(found, word{text: name})
		}
		for _, entry := range entries {
			if depth < high && !e.pruned && left > 0 && info.Name() != ".git" {
				visit(strings.TrimSuffix(name, "/")+"/"+entry, depth+1)
			}
		}
	}
	visit(s.start.text, 0)
	return found
}

func (s *search) number(option string, fallback int) int {
	if at := slices.Index(s.tests, option); at >= 0 && at+1 < len(s.tests) {
		if n, err := strconv.Atoi(s.tests[at+1]); err == nil {
			return n
		}
	}
	return fallback
}

// expression tries find's expression on one file. A test that it does not know passes.
type expression struct {
	rest    []string
	name    string
	info    fs.FileInfo
	entries int

	acted, pruned bool
}

func (e *expression) selects() bool {
	prints := !slices.ContainsFunc(e.rest, findActions.has)
	holds := e.anyOf(true)
	return e.acted || prints && holds
}

func (e *expression) next() (token string) {
	if len(e.rest) > 0 {
		token, e.rest = e.rest[0], e.rest[1:]
	}
	return token
}

// anyOf reads up to a closing parenthesis. What find would skip is read too, with no effect.
func (e *expression) anyOf(reached bool) bool {
	earlier, holds, negated := false, true, false
	for len(e.rest) > 0 {
		switch token := e.next(); token {
		case ")":
			return earlier || holds
		case "-o", "-or":
			earlier, holds = earlier || holds, true
		case "!", "-not":
			negated = !negated
		default:
			holds, negated = e.test(token, reached && holds && !earlier) != negated && holds, false
		}
	}
	return earlier || holds
}

func (e *expression) test(token string, reached bool) bool {
	switch token {
	case "(":
		return e.anyOf(reached)
	case "-name":
		return fits(e.next(), path.Base(e.name))
	case "-iname":
		return fits(strings.ToLower(e.next()), strings.ToLower(path.Base(e.name)))
	case "-path", "-wholename":
		return fits(e.next(), e.name)
	case "-ipath":
		return fits(strings.ToLower(e.next()), strings.ToLower(e.name))
	case "-regex", "-iregex":
		ok, _ := regexp.MatchString("(?i)^(?:"+emacsRegexp.Replace(e.next())+")$", e.name)
		return ok
	case "-type", "-xtype":
		return strings.Contains(e.next(), fileTypes[e.info.Mode().Type()])
	case "-empty":
		return e.entries == 0 && (e.info.IsDir() || e.info.Size() == 0)
	case visible:
		return !strings.Contains(e.name, "/.")
	case "-prune":
		e.pruned = e.pruned || reached
	}
	e.acted = e.acted || reached && findActions.has(token)
	return true
}

var (
	fileTypes   = map[fs.FileMode]string{0: "f", fs.ModeDir: "d", fs.ModeSymlink: "l", fs.ModeNamedPipe: "p", fs.ModeSocket: "s"}
	emacsRegexp = strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|")
	// In find's patterns a wildcard also matches a slash.
	findPattern = strings.NewReplacer("/", "\x00", "[!", "[^")
)

func fits(pattern, name string) bool {
	ok, _ := path.Match(findPattern.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

// filtered lists the files that a search is narrowed to by a glob, as START/**/GLOB and as what matches near the top.
func (t *tracer) filtered(start, filter word) {
	if !filter.known() || strings.HasPrefix(filter.text, "!") || len(filter.text) > maxEdited {
		return
	}
	if !t.spend(repeatCost) || !t.isFolder(start) {
		return
	}
	w := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: filter.text}}}
	syntax.SplitBraces(w)
	n := 0
	for each, err := range expand.BracesSeq(nil, w) {
		if n++; err != nil || !t.within(n, maxBraces) {
			return
		}
		glob := strings.TrimPrefix(strings.TrimPrefix(each.Lit(), "/"), "**/")
		name := path.Base(glob)
		if strings.Trim(name, "*.") == "" { // it narrows to no kind of file
			continue
		}
		below := glob
		if !strings.Contains(each.Lit(), "/") || strings.HasPrefix(each.Lit(), "**/") {
			below = "**/" + glob
		}
		t.touch(word{text: below}.under(start), read)
		if name[0] == '.' && strings.HasSuffix(name, "*") && !strings.HasSuffix(name, ".*") { // .env* asks for .env, however deep it is
			t.touch(word{text: strings.TrimRight(below, "*")}.under(start), read)
		}
		// To search every file of one type is still only to search.
		if !strings.HasPrefix(name, "*.") || hasWildcard(name[1:]) {
			t.touchAll(t.nearTop(&search{start, []string{"-name", name, "-path", "*" + strings.ReplaceAll(glob, "**/", "*")}}), read)
		}
	}
}
