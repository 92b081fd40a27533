package search

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp/syntax"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Query is one search.
type Query struct {
	Pattern    string // in the syntax of package regexp
	Start      string // a file or a folder: a clean path from the root, with no symlink in it
	Glob       string // with a slash it matches the path from the root or from Start; without, the base name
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
	program     *syntax.Prog
	needles     []needle // every match contains one; nil if none is worth looking for
	start, glob string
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
	// The matcher tries every combination of alternatives, and cannot be interrupted.
	if strings.Count(q.Glob, "{") > 3 || strings.Count(q.Glob, ",") > 30 || strings.Count(q.Glob, "**") > 4 {
		return nil, errors.New("the glob is too involved: the limits are three {…} groups, 30 commas and four **")
	}
	if !doublestar.ValidatePattern(q.Glob) {
		return nil, fmt.Errorf("the glob `%s` is malformed: close each [ and {, or put a backslash before it; `*.go` and `src/**/*.{ts,tsx}` are globs", q.Glob)
	}
	return &plan{program: program, needles: required(re), start: cmp.Or(q.Start, "."), glob: q.Glob}, nil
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

// selects reports whether the glob admits a file.
func (p *plan) selects(file string) bool {
	if !strings.Contains(p.glob, "/") {
		return p.glob == "" || doublestar.MatchUnvalidated(p.glob, path.Base(file))
	}
	glob := strings.TrimPrefix(p.glob, "./")
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(file, p.start+"/"))
}
