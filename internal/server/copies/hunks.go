package copies

import (
	"bufio"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const contextLines = 3

// writeHunks writes the unified difference of two files. Their lines keep their endings.
func writeHunks(w *bufio.Writer, a, b []string, effort *int) {
	for rest := edits(a, b, effort); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		first, last := rest[0], rest[n-1]
		lead, trail := min(contextLines, first.Start), min(contextLines, len(a)-last.End)
		fmt.Fprintf(w, "@@ -%s +%s @@\n", span(first.Start-lead, last.End+trail), span(first.ReplStart-lead, last.ReplEnd+trail))
		at := first.Start - lead
		for _, e := range rest[:n] {
			writeLines(w, ' ', a[at:e.Start])
			writeLines(w, '-', a[e.Start:e.End])
			writeLines(w, '+', b[e.ReplStart:e.ReplEnd])
			at = e.End
		}
		writeLines(w, ' ', a[at:at+trail])
		rest = rest[n:]
	}
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func writeLines(w *bufio.Writer, sign byte, lines []string) {
	for _, line := range lines {
		_ = w.WriteByte(sign)
		_, _ = w.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			_, _ = w.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

// edits finds the lines that differ. Effort is how many more lines the patch may search through:
// past that, all from a file's first difference to its last is one edit, which is as right but longer.
func edits(a, b []string, effort *int) (all []lcs.Diff) {
	from, end := anchor{}, anchor{len(a), len(b)}
	for from.a < min(end.a, end.b) && a[from.a] == b[from.b] {
		from = anchor{from.a + 1, from.b + 1}
	}
	for from.a < min(end.a, end.b) && a[end.a-1] == b[end.b-1] {
		end = anchor{end.a - 1, end.b - 1}
	}
	lines := end.a - from.a + end.b - from.b
	if from.a == end.a || from.b == end.b || lines > *effort {
		return []lcs.Diff{{Start: from.a, End: end.a, ReplStart: from.b, ReplEnd: end.b}}
	}
	*effort -= lines
	// lcs gives up after 100 edits. Without anchors, a rename across a long file would show as a rewrite.
	for _, to := range append(anchors(a[from.a:end.a], b[from.b:end.b], from.a), end) {
		if old, now := a[from.a:to.a], b[from.b:to.b]; !slices.Equal(old, now) {
			for _, e := range lcs.DiffLines(old, now) {
				all = append(all, lcs.Diff{
					Start: from.a + e.Start, End: from.a + e.End, ReplStart: from.b + e.ReplStart, ReplEnd: from.b + e.ReplEnd,
				})
			}
		}
		from = anchor{to.a + 1, to.b + 1}
	}
	return all
}

// anchor is where a line is in each file.
type anchor struct{ a, b int }

// anchors returns the most lines that occur once in each file and keep their order. Both start at line offset.
func anchors(a, b []string, offset int) []anchor {
	type tally struct{ inA, inB, atB int }
	seen := make(map[string]tally, len(a))
	for _, line := range a {
		seen[line] = tally{inA: seen[line].inA + 1}
	}
	for i, line := range b {
		if t, ok := seen[line]; ok {
			seen[line] = tally{t.inA, t.inB + 1, i}
		}
	}
	type chain struct {
		anchor
		previous *chain
	}
	ends := []*chain{nil} // for each length, the chain that ends earliest in b
	for i, line := range a {
		if t := seen[line]; t.inA == 1 && t.inB == 1 {
			n := 1 + sort.Search(len(ends)-1, func(n int) bool { return ends[n+1].b > t.atB })
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = &chain{anchor{i, t.atB}, ends[n-1]}
		}
	}
	var longest []anchor
	for c := ends[len(ends)-1]; c != nil; c = c.previous {
		longest = append(longest, anchor{offset + c.a, offset + c.b})
	}
	slices.Reverse(longest)
	return longest
}
