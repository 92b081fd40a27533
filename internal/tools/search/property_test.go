package search

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type generator struct{ *rand.Rand }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) pattern(depth int) string {
	switch g.IntN(2 + 5*min(depth, 1)) {
	case 0:
		return g.pick("a", "b", "ab", "Ab", "k", "S", "ask", "Kb", "\u212A", "ſ", "é", "É", "世", "_", " ", "1", `\x{FFFD}`, `a\r`, `\n`)
	case 1:
		return g.pick(".", `(?s:.)`, `\w`, `\W`, `\s`, `\pL`, `[^a]`, `[a-k]`, `[aA]`, `[kK]`,
			"^", "$", `\A`, `\z`, `(?m:^)`, `(?m:$)`, `\b`, `\B`, "")
	case 2:
		return "(" + g.pattern(depth-1) + "|" + g.pattern(depth-1) + ")"
	case 3:
		return g.pick("(?:", "(?i:", "(?-i:") + g.pattern(depth-1) + ")" + g.pick("", "*", "+", "?", "+?", "{2}", "{0,2}", "{1,2}")
	}
	return g.pattern(depth-1) + g.pattern(depth-1)
}

func (g generator) text(pieces int) string {
	var text strings.Builder
	for range pieces {
		text.WriteString(g.pick("a", "b", "A", "B", "ab", "k", "K", "\u212A", "s", "S", "ſ", "as", "é", "É", "世", "_", " ", "1",
			"\xff", "\xe4\xb8", "\x96", "\uFFFD", "\uFEFF", "\r", "\n", "\n", "\r\n"))
	}
	return text.String()
}

// agreesWithRegexp holds a scan, with a buffer of this size, to the plain way of doing it.
func agreesWithRegexp(t *testing.T, q Query, text string, buffer int) {
	t.Helper()
	re := regexp.MustCompile(map[bool]string{true: "(?i)"}[q.IgnoreCase] + q.Pattern)
	var want []Hit
	for i, line := range slices.Collect(strings.Lines(strings.TrimPrefix(text, "\uFEFF"))) {
		if bare, ok := strings.CutSuffix(line, "\n"); ok {
			line = strings.TrimSuffix(bare, "\r")
		}
		if re.MatchString(line) {
			want = append(want, Hit{"f", i + 1, strings.ToValidUTF8(line, "\uFFFD")})
		}
	}
	p, err := compile(q)
	if errors.Is(err, errNewline) && want == nil {
		return
	}
	must(t, err)
	s := newScanner(p, math.MaxInt, func(string) bool { return true })
	s.buffer = s.buffer[:buffer]
	if got, err := s.scan("f", strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%+v with a buffer of %d in %.2000q:\n got %+v\nwant %+v", q, buffer, text, got, want)
	}
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 3000 {
		q := Query{Pattern: g.pattern(g.IntN(5)), IgnoreCase: g.IntN(3) == 0}
		// A small buffer splits lines, runes and line endings in every possible place.
		agreesWithRegexp(t, q, g.text(g.IntN(200)), []int{5 + g.IntN(20), chunkBytes}[g.IntN(2)])
	}
}

func TestAPatternWithMoreStatesThanTheCacheHolds(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	var text strings.Builder
	for range 200 {
		for range 100 {
			text.WriteString(g.pick("a", "b"))
		}
		text.WriteString("\n")
	}
	q := Query{Pattern: "a[ab]{20}$"}
	agreesWithRegexp(t, q, text.String(), chunkBytes)

	p, err := compile(q)
	must(t, err)
	a := newAutomaton(p.program, func() bool { return false })
	if state, _ := a.feed(a.start, []byte(text.String())); state != abandoned {
		t.Error("an automaton that is no longer wanted went on building states")
	}
}

func TestRequiredLiterals(t *testing.T) {
	for pattern, want := range map[string]string{
		`[A-Z]\w+Timeout\b`:  "Timeout/T",
		`(?i)timeout`:        "timeout/m timeout/M",
		`(?i)session`:        "ion/o ion/O",
		`Read(All|File)|Zip`: "Read/R Zip/Z",
		`(Quux)?bar`:         "bar/b",
		`foo|\d+`:            "",
	} {
		p, err := compile(Query{Pattern: pattern})
		must(t, err)
		var needles []string
		for _, n := range p.needles {
			needles = append(needles, fmt.Sprintf("%s/%c", n.text, n.key))
		}
		if got := strings.Join(needles, " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
