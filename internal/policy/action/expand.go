package action

import (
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
	e := expansion{t: t, splits: true, fields: make([]word, 0, len(words))}
	for _, w := range words {
		split := *w
		if !syntax.SplitBraces(&split) {
			e.parts(w, bare)
			e.endField()
			continue
		}
		n := 0
		for each, err := range expand.BracesSeq(nil, &split) {
			if n++; err != nil || !t.within(n, maxBraces) || !t.spend(16*len(each.Parts)) {
				t.Opaque = true
				break
			}
			e.parts(each, bare)
			e.endField()
		}
	}
	if t.hole != nil {
		return substitute(e.fields, t.hole.mark, t.hole.value)
	}
	return e.fields
}

// expand returns a word that is not split, such as the value in an assignment.
func (t *tracer) expand(w *syntax.Word, q quoting) word {
	e := expansion{t: t}
	e.parts(w, q)
	if t.hole != nil {
		return substitute([]word{e.finish()}, t.hole.mark, t.hole.value)[0]
	}
	return e.finish()
}

// expansion is a word in the making.
type expansion struct {
	t      *tracer
	splits bool // unquoted values may make several fields of it
	fields []word

	word         word
	whole        word // the value that it starts with, which it is if nothing follows
	text, glob   []byte
	wild, quoted bool
}

func (e *expansion) parts(w *syntax.Word, q quoting) {
	for i, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && q == bare {
			e.literal(e.tilde(lit.Value), q)
		} else {
			e.part(part, q)
		}
	}
}

func (e *expansion) finish() word {
	if len(e.text) > 0 && len(e.text) == len(e.whole.text) {
		return e.whole
	}
	e.word.text = string(e.text)
	if e.wild && e.word.known() && hasWildcard(e.word.text) {
		e.word.pattern = string(e.glob)
	}
	return e.word
}

// endField drops a field that is empty and has no quotes.
func (e *expansion) endField() {
	if (len(e.text) > 0 || e.quoted) && e.t.spend(8) {
		e.fields = append(e.fields, e.finish())
	}
	e.word, e.whole, e.text, e.glob, e.wild, e.quoted = word{}, word{}, e.text[:0], e.glob[:0], false, false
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
		e.quoted = true
	case *syntax.DblQuoted:
		e.quoted = e.quoted || len(p.Parts) == 0
		for _, inner := range p.Parts {
			e.part(inner, doubleQuotes)
		}
	case *syntax.ExtGlob: // taken for *, or for .* where it asks for a dot
		if p.Op != syntax.GlobExcept && strings.HasPrefix(p.Pattern.Value, ".") {
			e.literal(".", bare)
		}
		e.literal("*", bare)
	case *syntax.ParamExp:
		values := e.t.parameter(p)
		if list := isList(p); !e.splits || !list || q != bare && strings.Contains(e.t.written(p), "*") {
			values = []word{joined(values)}
		}
		for i, value := range values {
			if i > 0 {
				e.endField()
			}
			e.value(value, q)
		}
	case *syntax.CmdSubst:
		e.value(e.t.substitution(p), q)
	case *syntax.ProcSubst:
		file := unknown(e.t.written(p))
		file.pipe, file.setup = true, e.t.outputs[p].setup
		e.value(file, doubleQuotes)
	default:
		e.add(unknown(e.t.written(part)))
	}
}

// substitution returns what $(…) stands for.
func (t *tracer) substitution(n *syntax.CmdSubst) word {
	out, ran := t.outputs[n]
	if text := strings.TrimRight(out.text, "\n"); ran && (out.known() || out.tail < len(text) && !strings.Contains(text, piped.text)) {
		return word{text: text, tail: out.tail, adrift: out.adrift}
	}
	asWritten := unknown(t.written(n))
	asWritten.files, asWritten.setup = out.files, out.setup
	return asWritten
}

// value appends the value of a variable or a substitution. Outside quotes, what is known of it is split and may be a glob.
func (e *expansion) value(w word, q quoting) {
	separators := " \t\n"
	if ifs := e.t.vars.find("IFS"); ifs != nil && len(ifs.values) == 1 && ifs.values[0].known() && len(ifs.values[0].text) < 16 {
		separators = ifs.values[0].text
	}
	if q != bare || !e.splits || w.adrift && w.tail == len(w.text) || !strings.ContainsAny(w.text, separators+"*?[") {
		if w.unquoted = w.unquoted || q == bare && e.splits && !w.known(); len(e.text) == 0 {
			e.whole = w
		}
		e.add(w)
		e.quoted = e.quoted || q != bare
		return
	}
	start := max(strings.IndexAny(w.text[:w.tail], "$`"), 0)
	e.split(w.text[:start], separators)
	e.add(unknown(w.text[start:w.tail]))
	e.word.unquoted = e.word.unquoted || !w.known()
	e.split(w.text[w.tail:], separators)
}

func (e *expansion) split(text, separators string) {
	for {
		at := strings.IndexAny(text, separators)
		if at < 0 {
			e.unquoted(text)
			return
		}
		e.unquoted(text[:at])
		e.endField()
		text = text[at+1:]
	}
}

func (e *expansion) unquoted(text string) {
	if e.t.spend(len(text)) {
		e.text, e.glob = append(e.text, text...), append(e.glob, text...)
		e.wild = e.wild || strings.ContainsAny(text, "*?[")
	}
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
	home := unknown(prefix)
	if name := map[string]string{"~": "HOME", "~+": "PWD"}[prefix]; name != "" {
		if value := e.t.value(name); value.text != "$"+name {
			home = value
		}
	}
	e.add(home)
	return text[len(prefix):]
}

func (e *expansion) literal(text string, q quoting) {
	for text != "" {
		plain, rest, escape := strings.Cut(text, `\`)
		if q != bare {
			e.add(word{text: plain})
		} else {
			e.unquoted(plain)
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
		e.word.tail, e.word.unquoted = len(e.text)+w.tail, e.word.unquoted || w.unquoted
		e.word.adrift = e.word.adrift || w.adrift && len(e.text) == 0
	}
	e.text, e.glob = append(e.text, w.text...), append(e.glob, escapeGlob.Replace(w.text)...)
}
