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
	mayBeValue bool // of the option before it, or of a variable, as in make ENV=prod deploy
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
			c.operands, takesValue = append(c.operands, operand{word, takesValue || hasValue && !strings.ContainsAny(name, " \n")}), false
		}
	}
	return c
}

// value returns what may be the option's value, if it is the named one.
func (o option) value(name string) (value string, is bool) {
	given, value, attached := strings.Cut(o.text, "=")
	// A program whose long options have one dash takes them with two as well.
	if named := given == name || len(name) > 2 && given[1:] == name; named && attached {
		return value, true
	} else if named {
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
		off := strings.HasSuffix(o.text, "=false") || o.text == "--dry-run=none" || o == option{"--dry-run", "false"}
		if _, is := o.value(name); is && !off {
			return true
		}
	}
	return false
}

// hasEach reports whether the command has all of a bundle such as -rf, in any order, together or apart.
func (c *command) hasEach(bundle string) bool {
	if len(bundle) < len("-rf") || !isBundle(bundle) {
		return false
	}
	return !strings.ContainsFunc(bundle[1:], func(letter rune) bool {
		return !slices.ContainsFunc(c.options, func(o option) bool { return isBundle(o.text) && strings.ContainsRune(o.text, letter) })
	})
}

// isBundle tells short options from a long one with a single dash, such as -delete, by their number.
func isBundle(text string) bool {
	return len(text) <= len("-xzvf") && !strings.ContainsAny(text[1:], "-=")
}

func (c *command) asksForHelp() bool {
	return c.has("--help") || c.has("-help") || len(c.words) == 2 && c.words[1] == "--version"
}
