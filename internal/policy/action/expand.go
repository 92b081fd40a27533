package action

import (
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// quoting is the set of characters that a backslash escapes.
type quoting string

const (
	bare         quoting = "" // all of them
	doubleQuotes quoting = "$`\\\""
	document     quoting = "$`\\"
)

// fields returns the arguments that words become. Globs are left for touch, since few arguments are files.
func (t *tracer) fields(words []*syntax.Word) []word {
	fields := make([]word, 0, len(words))
	for _, w := range words {
		split := *w
		if !syntax.SplitBraces(&split) {
			fields = append(fields, t.expand(w, bare))
			continue
		}
		n := 0
		for each, err := range expand.BracesSeq(nil, &split) {
			if n++; err != nil || !t.within(n, maxBraces) || !t.spend(16*len(each.Parts)) {
				t.Opaque = true
				break
			}
			if field := t.expand(each, bare); field.text != "" {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (t *tracer) expand(w *syntax.Word, q quoting) word {
	e := expansion{t: t}
	for i, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && q == bare {
			e.literal(e.tilde(lit.Value), q)
		} else {
			e.part(part, q)
		}
	}
	e.word.text = string(e.text)
	if e.wild && e.word.known() && hasWildcard(e.word.text) {
		e.word.pattern = string(e.glob)
	}
	return e.word
}

// expansion is a word in the making.
type expansion struct {
	t          *tracer
	word       word
	text, glob []byte
	wild       bool
}

func (e *expansion) part(part syntax.WordPart, q quoting) {
	switch p := part.(type) {
	case *syntax.Lit:
		e.literal(p.Value, q)
	case *syntax.SglQuoted:
		text := p.Value
		if p.Dollar {
			text, _ = expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{p}})
		}
		e.add(word{text: text})
	case *syntax.DblQuoted:
		for _, inner := range p.Parts {
			e.part(inner, doubleQuotes)
		}
	case *syntax.ExtGlob: // taken for *, or for .* where it asks for a dot
		if p.Op != syntax.GlobExcept && strings.HasPrefix(p.Pattern.Value, ".") {
			e.literal(".", bare)
		}
		e.literal("*", bare)
	default:
		_, e.word.pipe = part.(*syntax.ProcSubst)
		e.add(e.t.value(e.t.written(part)))
	}
}

// value knows the few expansions that say where a path starts.
func (t *tracer) value(written string) word {
	switch written {
	case "~", "$HOME", "${HOME}":
		if home := os.Getenv("HOME"); home != "" {
			return word{text: home}
		}
	case "~+", "$PWD", "${PWD}", "$(pwd)", "`pwd`":
		return t.dir
	}
	return unknown(written)
}

func (t *tracer) written(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	if start >= end || end > len(t.source) { // the parser's positions drift inside nested backquotes
		return "$?"
	}
	return t.source[start:end]
}

// tilde expands a leading ~ and returns the rest.
func (e *expansion) tilde(text string) string {
	if !strings.HasPrefix(text, "~") {
		return text
	}
	prefix, _, _ := strings.Cut(text, "/")
	e.add(e.t.value(prefix))
	return text[len(prefix):]
}

func (e *expansion) literal(text string, q quoting) {
	for text != "" {
		plain, rest, escape := strings.Cut(text, `\`)
		if q != bare {
			e.add(word{text: plain})
		} else if e.t.spend(len(plain)) {
			e.text, e.glob = append(e.text, plain...), append(e.glob, plain...)
			e.wild = e.wild || strings.ContainsAny(plain, "*?[")
		}
		if escape && rest != "" && (q == bare || strings.Contains(string(q), rest[:1])) {
			e.add(word{text: rest[:1]})
			rest = rest[1:]
		} else if escape {
			e.add(word{text: `\`})
		}
		text = rest
	}
}

// add appends text in which no character is a wildcard.
func (e *expansion) add(w word) {
	if !e.t.spend(len(w.text)) {
		return
	}
	if !w.known() {
		e.word.tail = len(e.text) + w.tail
		e.word.adrift = e.word.adrift || w.adrift && len(e.text) == 0
	}
	e.text, e.glob = append(e.text, w.text...), append(e.glob, escapeGlob.Replace(w.text)...)
}
