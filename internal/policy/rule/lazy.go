package rule

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Lazy is a condition that is known to be sound, such as a pack's. It is compiled only for a call that it could match,
// since a hook's process judges one call, and compiling every rule would take longer than all else that it does.
type Lazy struct {
	could    func() need
	compiled func() (*Rule, error)
}

// NewLazy does no work yet.
func NewLazy(text string) *Lazy {
	return &Lazy{sync.OnceValue(func() need { return needOf(text) }), sync.OnceValues(func() (*Rule, error) { return Compile(text) })}
}

// Holds evaluates the condition.
func (l *Lazy) Holds(facts *Facts) (bool, error) {
	if !l.could()(facts) {
		return false, nil
	}
	r, err := l.compiled()
	if err != nil {
		return false, err
	}
	return r.Holds(facts)
}

// need is something without which a condition cannot hold.
type need func(*Facts) bool

// needOf reads the outline of a condition: its &&, its ||, and the few tests that most rules start with. It takes any other to hold.
func needOf(text string) need {
	nothing := func(*Facts) bool { return true }
	if text = strings.TrimSpace(text); len(split(text, "?")) > 1 {
		return nothing
	}
	for _, operator := range []string{"||", "&&"} {
		var needs []need
		if parts := split(text, operator); len(parts) > 1 {
			for _, part := range parts {
				needs = append(needs, needOf(part))
			}
			decides := operator == "||" // the value at which one part settles the whole
			return func(f *Facts) bool {
				return slices.ContainsFunc(needs, func(n need) bool { return n(f) == decides }) == decides
			}
		}
	}
	function, arguments, _ := strings.Cut(text, "(")
	arguments, closed := strings.CutSuffix(arguments, ")")
	list, isLoop := strings.CutSuffix(function, ".exists")
	switch parts := split(arguments, ","); {
	case text == "opaque":
		return func(f *Facts) bool { return f.Opaque }
	case text == "plain":
		return func(f *Facts) bool { return f.named(text).(bool) }
	case !closed || parts == nil: // it is not one call
	case function == "":
		return needOf(arguments)
	case function == "commands.exists" && len(parts) == 2 && parts[0] == "c":
		return needOf(parts[1])
	case function == "runs" || function == "c.is":
		var texts []string
		if json.Unmarshal([]byte("["+arguments+"]"), &texts) == nil {
			all, _ := parsePatterns(texts)
			return func(f *Facts) bool { return slices.ContainsFunc(f.parsedCommands(), all.match) }
		}
	case isLoop && slices.Contains([]string{"reads", "writes", "removes", "hosts", "env"}, list):
		return func(f *Facts) bool { return len(f.named(list).([]string)) > 0 }
	}
	return nothing
}

// split cuts text at each separator that is outside all brackets and quotes. It returns nil if a bracket closes that did not open.
func split(text, separator string) (parts []string) {
	depth, start, quote := 0, 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			if depth--; depth < 0 {
				return nil
			}
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			parts, start = append(parts, text[start:i]), i+len(separator)
		}
	}
	return append(parts, text[start:])
}
