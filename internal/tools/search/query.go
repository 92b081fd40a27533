package search

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

// Query is one search.
type Query struct {
	Pattern    string // in the syntax of package regexp
	Start      string // a file or a folder: a clean path from the root, with no symlink in it
	Glob       string // which files: globs between commas, with a ! before those that leave files out
	IgnoreCase bool
	MaxHits    int
}

// Check reports a bad pattern or glob, and how to mend it.
func Check(q Query) error {
	_, err := compile(q)
	return err
}

// plan is a compiled query, which the workers share.
type plan struct {
	program *syntax.Prog
	needles []needle // every match contains one; nil if none is worth looking for
	start   string
	files   globs
}

func compile(q Query) (*plan, error) {
	flags := syntax.Perl
	if q.IgnoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(q.Pattern, flags)
	if err != nil {
		return nil, explain(err)
	}
	program, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, explain(err)
	}
	if needsNewline(re) {
		return nil, errNewline
	}
	start := cmp.Or(q.Start, ".")
	files, err := parseGlobs(q.Glob, start)
	if err != nil {
		return nil, err
	}
	return &plan{program: program, needles: required(re), start: start, files: files}, nil
}

var errNewline = errors.New("the pattern needs a line break, but each line is matched alone, without its ending: " +
	`search for one of the lines, with $ for its end, or write \\n for a backslash and an n`)

// needsNewline reports whether every match would hold a line's ending.
func needsNewline(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpCharClass:
		return slices.Equal(re.Rune, []rune("\n\n\r\r")) // [\r\n], as ranges
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !needsNewline(sub) })
	case syntax.OpRepeat:
		return re.Min > 0 && needsNewline(re.Sub[0])
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, needsNewline)
	default:
		return false
	}
}

func explain(err error) error {
	var bad *syntax.Error
	if !errors.As(err, &bad) {
		return fmt.Errorf("the pattern is not valid: %w", err)
	}
	advice := `put a backslash before any of \.+*?()[]{}|^$ that is meant as text`
	switch {
	case bad.Code == syntax.ErrInvalidPerlOp, strings.HasPrefix(bad.Expr, "(?<=") || strings.HasPrefix(bad.Expr, "(?<!"):
		advice = "RE2 has no lookahead or lookbehind, so match the text around it too"
	case bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr, "123456789"):
		advice = "RE2 has no backreferences, so repeat the group's pattern"
	case bad.Code == syntax.ErrInvalidRepeatSize, bad.Code == syntax.ErrLarge, bad.Code == syntax.ErrNestingDepth:
		advice = "use a simpler one, with counts in order and of at most 1000"
	}
	return fmt.Errorf("the pattern is not a valid regular expression (%s: `%s`): %s", bad.Code, bad.Expr, advice)
}
