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
	unquoted bool    // something unknown in it is outside quotes, so the shell may split it or drop it
	implied  bool    // it stands for what xargs appends, and is not in the command as written
	document string  // a here-document as it is written
	search   *search // the find whose results it stands for
	files    []word  // what it stands for, if it is a placeholder for what a find finds
	origin   string  // the glob that gave it to a loop
	hole     *hole   // if that is all that is unknown in it
	terminal bool    // it is what may be typed later, and comes from no pipe
	setup    bool    // it is the shell text that a well-known tool prints to set itself up
}

// hole is a mark, such as {}, in whose place find or xargs puts a value.
type hole struct {
	mark  string
	value word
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

// isList reports whether w may stand for any number of arguments.
func (w word) isList() bool {
	uncertain := w.text[:w.tail]
	return w.implied || w.unquoted || w.pattern != "" || strings.HasSuffix(uncertain, "$@") || strings.HasSuffix(uncertain, "[@]}")
}

// names returns the files that w lists, if it is input that is known or comes from a find.
func (w word) names() (files []word) {
	if !w.known() || len(w.text) > maxPath {
		return w.files
	}
	for name := range strings.FieldsFuncSeq(w.text, func(r rune) bool { return r <= ' ' }) {
		files = append(files, word{text: name})
	}
	return files
}

func (w word) plus(rest word) word { return join([]word{w, rest}, "") }

// joined returns words as the one line of shell text that eval or watch makes of them.
func joined(words []word) word {
	if len(words) == 1 {
		return words[0]
	}
	return join(words, " ")
}

func join(words []word, separator string) (all word) {
	var text strings.Builder
	for i, w := range words {
		if i > 0 {
			text.WriteString(separator)
		}
		if !w.known() {
			all.tail, all.adrift = text.Len()+w.tail, all.adrift || w.adrift && text.Len() == 0
		}
		text.WriteString(w.text)
	}
	all.text = text.String()
	return all
}
