package tasks

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	justName   = `[A-Za-z_][\w-]*`
	justString = "(?s:'''.*?'''|\"\"\".*?\"\"\"|```.*?```|'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|`[^`]*`)"
)

var (
	justToken     = regexp.MustCompile(`^(?:` + justString + `|#.*|` + justName + `|:=|\\\n|(?s:.))`)
	justBody      = regexp.MustCompile(`^(?:\n*[ \t].*)*`)
	interpolation = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	justWord      = regexp.MustCompile(justName)
	justIsName    = regexp.MustCompile(`^` + justName + `$`).MatchString
	justQuoted    = regexp.MustCompile(`quote\(\s*` + justName + `\s*\)`)
)

var justfileNames = []string{"justfile", "Justfile", "JUSTFILE", ".justfile"}

func readJustfile(l *List, text string) error {
	l.runWith("just", "--justfile", justfileNames...)
	justfile{l, filepath.Join(l.dir, l.name), ""}.read(text)
	return nil
}

// justfile is one file, and the module that it belongs to, as in "docs::".
type justfile struct {
	*List
	path, module string
}

// preamble is the comments and attributes above an item.
type preamble struct {
	comments   []string
	attributes map[string][]string // the tokens of their arguments
}

func (j justfile) read(text string) {
	above := preamble{attributes: map[string][]string{}}
	for text != "" {
		tokens, rest := justLine(text)
		body := justBody.FindString(rest)
		switch {
		case len(tokens) == 0 && strings.HasPrefix(text, "#"):
			above.comments, body = append(above.comments, text[:len(text)-len(rest)]), ""
		case len(tokens) > 0 && tokens[0] == "[":
			above.readAttributes(tokens[1:])
		default:
			if len(tokens) > 1 && !slices.Contains(tokens, ":=") && above.applies() {
				j.item(tokens, body, above)
			}
			above = preamble{attributes: map[string][]string{}}
		}
		text = strings.TrimPrefix(rest[len(body):], "\n")
	}
}

// justLine splits off a line, which goes on while a string or a bracket is open. It drops spaces and comments.
func justLine(text string) (tokens []string, rest string) {
	for depth := 0; text != "" && (text[0] != '\n' || depth > 0); {
		token := justToken.FindString(text)
		text, depth = text[len(token):], depth+nesting(token)
		if strings.Trim(token, " \t\n\\") != "" && token[0] != '#' {
			tokens = append(tokens, token)
		}
	}
	return tokens, text
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// operand splits off one value: a token, brackets with what is in them, or a call.
func operand(tokens []string) (value, rest []string) {
	end, depth := 0, 0
	for end < len(tokens) && (end == 0 || depth > 0 || end == 1 && tokens[1] == "(") {
		depth, end = depth+nesting(tokens[end]), end+1
	}
	return tokens[:end], tokens[end:]
}

// literal returns the text of a value that is one simple string.
func literal(value []string) (string, bool) {
	switch text := strings.Join(value, " "); {
	case len(value) != 1 || len(text) < 2 || strings.HasPrefix(text, "'''"):
	case text[0] == '\'':
		return text[1 : len(text)-1], true
	case text[0] == '"':
		text, err := strconv.Unquote(text)
		return text, err == nil
	}
	return "", false
}

func (p preamble) readAttributes(tokens []string) {
	for len(tokens) > 0 {
		var attribute, arguments []string
		attribute, tokens = operand(tokens)
		name := attribute[0]
		if len(attribute) > 2 {
			arguments = attribute[2 : len(attribute)-1]
		} else if len(tokens) > 1 && tokens[0] == ":" { // as in [doc: "text"]
			arguments, tokens = tokens[1:2], tokens[2:]
		}
		p.attributes[name] = append(p.attributes[name], arguments...)
	}
}

func (p preamble) has(attribute string) bool {
	_, ok := p.attributes[attribute]
	return ok
}

// applies is false for an item that is private, or is for other systems.
func (p preamble) applies() bool {
	here := p.has("unix") || p.has(strings.Replace(runtime.GOOS, "darwin", "macos", 1))
	return !p.has("private") && (here || !slices.ContainsFunc([]string{"linux", "macos", "windows", "openbsd", "freebsd", "netbsd"}, p.has))
}

func (j justfile) item(tokens []string, body string, above preamble) {
	if slices.Contains(tokens, ":") {
		j.recipe(tokens, body, above)
		return
	}
	dir, optional := filepath.Dir(j.path), tokens[1] == "?"
	path, hasPath := literal(tokens[len(tokens)-1:])
	switch {
	case tokens[0] == "import" && hasPath:
	case tokens[0] == "mod":
		name := justWord.FindString(strings.Join(tokens[1:], " "))
		if isPrivate(name) {
			return
		}
		j.module, path = j.module+name+"::", cmp.Or(path, firstIn(dir, name+".just"), name)
		path = filepath.Join(path, firstIn(from(dir, path), append([]string{"mod.just"}, justfileNames...)...))
	default:
		return
	}
	j.path = from(dir, path)
	if !optional || exists(j.path) {
		j.include(j.path, func(text string) error { j.read(text); return nil })
	}
}

func (j justfile) recipe(tokens []string, body string, above preamble) {
	if tokens[0] == "@" {
		tokens = tokens[1:]
	}
	name := j.module + tokens[0]
	switch arg := above.attributes["arg"]; {
	case isPrivate(tokens[0]) || !justIsName(tokens[0]):
	case above.has("confirm"):
		j.skip(name, asksFirst)
	case slices.Contains(arg, "long") || slices.Contains(arg, "short"):
		j.skip(name, "it takes options, so declare it by hand")
	default:
		doc, _ := literal(above.attributes["doc"])
		j.add(task{name, cmp.Or(prose(doc), prose(above.comments...)), justParams(tokens[1:], body)})
	}
}

// justParams reads what follows a recipe's name.
func justParams(tokens []string, body string) (params []param) {
	uses := interpolation.FindAllString(body, -1)
	var p param
	for len(tokens) > 0 && tokens[0] != ":" {
		token := tokens[0]
		if tokens = tokens[1:]; !justIsName(token) {
			p.many, p.optional = p.many || token == "+" || token == "*", p.optional || token == "*"
			continue
		}
		if p.name = token; len(tokens) > 1 && tokens[0] == "=" {
			var value []string
			if value, tokens = operand(tokens[1:]); len(tokens) > 0 && strings.ContainsAny(tokens[0][:1], `'"`) {
				value, tokens = append(slices.Clip(value), tokens[0]), tokens[1:] // as in x"~/bin"
			}
			// A default that the tool's own checks would refuse is left for just to fill in.
			if text, ok := literal(value); ok && plainValue.MatchString(text) && !strings.HasPrefix(text, "-") {
				p.fallback = &text
			}
			p.optional, uses = true, append(uses, value...)
		}
		params, p = append(params, p), param{}
	}
	// What a dependency does with a value is not followed, so passing one on counts as pasting it.
	pasted := justWord.FindAllString(justQuoted.ReplaceAllString(strings.Join(append(uses, tokens...), " "), ""), -1)
	for i, p := range params {
		params[i].pasted = slices.Contains(pasted, p.name)
	}
	return params
}
