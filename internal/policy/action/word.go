package action

import (
	"path"
	"strings"
)

// word is one argument, as far as it can be known.
type word struct {
	text     string  // without its quotes; what cannot be known stays as written
	tail     int     // text is certain from here on, so 0 if all of it is
	adrift   bool    // it starts with something unknown, so it may be an absolute path
	pattern  string  // text as a glob, if it has a wildcard outside quotes
	pipe     bool    // it names a process substitution
	implied  bool    // it stands for what xargs appends, and is not in the command as written
	document string  // a here-document as it is written
	search   *search // the find whose results it stands for
	files    []word  // what it stands for, if it is a placeholder for what a find finds
}

func unknown(text string) word { return word{text: text, tail: len(text), adrift: true} }

func (w word) known() bool { return w.tail == 0 }

// masked reads an argument that no shell will see. Only a ${VAR} that was kept from us is unknown in it.
func masked(text string) word {
	w := word{text: text, adrift: strings.HasPrefix(text, "${")}
	if start := strings.LastIndex(text, "${"); start >= 0 {
		w.tail = start + max(strings.IndexByte(text[start:], '}'), 0) + 1
	}
	return w
}

// from returns w without its first n bytes, which are the name of an option.
func (w word) from(n int) word {
	rest := word{text: w.text[n:], tail: max(w.tail-n, 0)}
	rest.adrift = !rest.known() && strings.ContainsAny(rest.text[:1], "$`")
	return rest
}

// base returns the last element of a path, and whether that is certain, as it is in $GOPATH/bin/lint.
func (w word) base() (string, bool) {
	if !w.known() && !strings.Contains(w.text[w.tail:], "/") {
		return w.text, false
	}
	name := path.Base(w.text)
	return name, w.pattern == "" || !hasWildcard(name)
}

// under returns the path w as seen from dir. It does not clean it: only the disk knows where link/.. leads.
func (w word) under(dir word) word {
	if w.adrift || path.IsAbs(w.text) {
		return w
	}
	joined := word{text: dir.text + "/" + w.text, tail: dir.tail, adrift: dir.adrift}
	if !w.known() {
		joined.tail = len(dir.text) + 1 + w.tail
	}
	return joined
}

// joined returns words as the one line of shell text that eval or watch makes of them.
func joined(words []word) word {
	var line strings.Builder
	tail := 0
	for _, w := range words {
		if !w.known() {
			tail = line.Len() + w.tail
		}
		line.WriteString(w.text + " ")
	}
	return word{text: line.String(), tail: tail}
}
