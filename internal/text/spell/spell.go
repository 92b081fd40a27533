// Package spell suggests what a mistyped name may have meant.
package spell

import (
	"fmt"
	"strings"
)

// Closest returns the choice that word most resembles, or "" if none is near.
func Closest(word string, choices []string) string {
	word = strings.ToLower(word)
	if word == "" || len(word) > 128 {
		return ""
	}
	best, bestDistance := "", min(len(word), max(3, len(word)/3+1))
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		d := distance(word, lower)
		if len(word) >= 4 && strings.Contains(lower, word) {
			d = min(d, 2) // "timeout" for "timeout_ms"
		}
		if d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	return best
}

// Hint suggests the closest choice, or else lists them all.
func Hint(word string, choices []string) string {
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of " + strings.Join(choices, ", ")
}

// distance counts the insertions, deletions and changes between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
