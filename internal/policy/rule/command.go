package rule

import (
	"slices"
	"strings"
)

// command is a simple command, read the way that nearly all programs read theirs.
// It needs no table of programs: where a word may be an option's value or an operand, it counts as either.
type command struct {
	words    []string
	stdin    string
	options  []option
	operands []operand
}

type option struct {
	text string // such as "-fd" or "--context=prod"
	next string // the word after it
}

type operand struct {
	text       string
	mayBeValue bool // of the option before it
}

func newCommand(words []string, stdin string) *command {
	c := &command{words: words, stdin: stdin}
	takesValue, ended := false, false
	for i := 1; i < len(words); i++ {
		word := words[i]
		name, _, hasValue := strings.Cut(word, "=")
		switch {
		case word == "--" && !ended:
			ended, takesValue = true, false
		case !ended && len(word) > 1 && word[0] == '-' && !strings.ContainsAny(name, " \n"):
			c.options = append(c.options, option{word, strings.Join(words[i+1:min(i+2, len(words))], "")})
			takesValue = !hasValue && !strings.HasPrefix(word, "--no-")
		default:
			c.operands, takesValue = append(c.operands, operand{word, takesValue}), false
		}
	}
	return c
}

// value returns what may be the option's value, if it is the named one.
func (o option) value(name string) (value string, is bool) {
	if given, value, attached := strings.Cut(o.text, "="); given == name && attached {
		return value, true
	} else if given == name {
		return o.next, true
	}
	if len(name) != 2 || o.text[1] == '-' {
		return "", false
	}
	notLetter := func(r rune) bool { return r < '0' || r > '9' && r < 'A' || r > 'Z' && r < 'a' || r > 'z' }
	letters := o.text[1:]
	if end := strings.IndexFunc(letters, notLetter); end >= 0 {
		letters = letters[:end]
	}
	switch at := strings.IndexByte(letters, name[1]); {
	case at < 0:
		return "", false
	case at+2 == len(o.text):
		return o.next, true
	default:
		return o.text[at+2:], true
	}
}

// values returns those of the options with any of the names.
func (c *command) values(names ...string) (values []string) {
	for _, o := range c.options {
		for _, name := range names {
			if value, is := o.value(name); is {
				values = append(values, value)
			}
		}
	}
	return values
}

// has reports whether an option is on, as it is not in --dry-run=none, --force=false or --force --no-force.
func (c *command) has(name string) bool {
	for _, o := range slices.Backward(c.options) {
		if rest, negated := strings.CutPrefix(o.text, "--no-"); negated && rest == strings.TrimPrefix(name, "--") {
			return false
		}
		if _, is := o.value(name); is && !strings.HasSuffix(o.text, "=false") && o.text != "--dry-run=none" {
			return true
		}
	}
	return false
}

func (c *command) asksForHelp() bool {
	return c.has("--help") || c.has("-help") || len(c.words) == 2 && c.words[1] == "--version"
}
