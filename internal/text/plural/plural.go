// Package plural counts things in English.
package plural

import (
	"fmt"
	"strings"
)

// Count gives "1 file" or "2 files". The only other plural that it knows is that of a noun such as "entry".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		noun = stem + "rie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
