package rule

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// pattern is a kind of command, written much as the command is: "git push -f|--force !--dry-run".
type pattern struct {
	program  choice
	operands []choice // the first ones, in order
	tests    []test

	wantsHelp bool // otherwise a command that only asks for that does not match
}

// choice is words between which a pattern has a "|". In each, * stands for any text.
type choice []string

// anyOperands stands for any number of them.
const anyOperands = "**"

// test is an option that a command must have, or an option or an operand that it must not.
type test struct {
	choice
	negated bool
}

func parsePattern(text string) (p pattern, _ error) {
	terms := strings.Fields(text)
	if len(terms) == 0 || strings.ContainsAny(terms[0][:1], "-!") {
		return p, errors.New(`a pattern starts with a program, as in "git push --force"`)
	}
	switch {
	case strings.ContainsAny(text, `"'`):
		return p, errors.New("a command's words have lost their quotes: leave them out, and write * for a space inside a word")
	case strings.Contains(terms[0], "="):
		return p, fmt.Errorf("a pattern starts with a program: test for a variable with %.40q in env", terms[0])
	case slices.ContainsFunc(terms, choice{"&&", "||", "|", ";", ">", ">>", "<"}.matches):
		return p, errors.New("a pattern is one command, with no redirection: write runs(A) && runs(B), or test writes")
	}
	for program := range strings.SplitSeq(terms[0], "|") {
		p.program = append(p.program, path.Base(program)) // as a command has it
	}
	for _, term := range terms[1:] {
		rest, negated := strings.CutPrefix(term, "!")
		words := choice(strings.Split(rest, "|"))
		if slices.ContainsFunc(words, func(word string) bool { return word == "" || isOption(word) != isOption(words[0]) }) {
			return p, fmt.Errorf("in %.40q, each side of a | must be an option, or each an operand", term)
		} else if negated || isOption(words[0]) {
			p.tests = append(p.tests, test{words, negated})
		} else {
			p.operands = append(p.operands, words)
		}
	}
	p.wantsHelp = slices.Contains(terms, "--help") || slices.Contains(terms, "--version")
	return p, nil
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

func (p pattern) matches(c *command) bool {
	fails := func(t test) bool { return t.found(c) == t.negated }
	if len(c.words) == 0 || !p.program.matches(c.words[0]) || !p.wantsHelp && c.asksForHelp() {
		return false
	}
	return p.starts(c.operands) && !slices.ContainsFunc(p.tests, fails)
}

// starts reports whether the operands begin as the pattern's do, once some that may be options' values are left out.
func (p pattern) starts(operands []operand) bool {
	reached := make([]bool, len(p.operands)+1) // by how many of the pattern's have been matched
	reached[0] = true
	for i := 0; ; i++ {
		for n, want := range p.operands {
			reached[n+1] = reached[n+1] || reached[n] && want[0] == anyOperands
		}
		if reached[len(p.operands)] || i == len(operands) {
			return reached[len(p.operands)]
		}
		for n, want := range slices.Backward(p.operands) {
			if reached[n] && want[0] != anyOperands {
				reached[n+1], reached[n] = reached[n+1] || want.matches(operands[i].text), operands[i].mayBeValue
			}
		}
	}
}

func (t test) found(c *command) bool {
	if !isOption(t.choice[0]) {
		return slices.ContainsFunc(c.operands, func(o operand) bool { return t.matches(o.text) })
	}
	return slices.ContainsFunc(t.choice, func(word string) bool {
		if name, value, valued := strings.Cut(word, "="); valued {
			return slices.ContainsFunc(c.values(name), choice{value}.matches)
		}
		return word == "--" && slices.Contains(c.words, word) || c.has(word) || c.hasEach(word)
	})
}

func (c choice) matches(text string) bool {
	return slices.ContainsFunc(c, func(word string) bool {
		start, rest, wild := strings.Cut(word, "*")
		text, ok := strings.CutPrefix(text, start)
		for ok && strings.Contains(rest, "*") {
			start, rest, _ = strings.Cut(rest, "*")
			_, text, ok = strings.Cut(text, start)
		}
		return ok && (text == "" && !wild || wild && strings.HasSuffix(text, rest))
	})
}

// patterns match what any of them does.
type patterns []pattern

func parsePatterns(texts []string) (all patterns, _ error) {
	for _, text := range texts {
		p, err := parsePattern(text)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func (all patterns) match(c *command) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.matches(c) })
}
