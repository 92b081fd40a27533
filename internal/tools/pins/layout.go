package pins

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// layout writes decoded JSON for a person to review: keys in order, a line for each part, and nothing that cannot be seen.
type layout struct {
	folded bool // a text's lines stand on lines of their own, which is no longer JSON
}

// shortLine is the most that a list or an object may take to stand on one line.
const shortLine = 80

func (l layout) text(value any, indent string) string {
	var parts []string
	brackets, inner := "[]", indent+"  "
	switch value := value.(type) {
	case string:
		return l.quote(value, inner)
	case []any:
		for _, item := range value {
			parts = append(parts, l.text(item, inner))
		}
	case map[string]any:
		brackets = "{}"
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, Quote(key)+": "+l.text(value[key], inner))
		}
	default:
		return string(rawjson.Must(value))
	}
	if line := strings.Join(parts, ", "); len(line) <= shortLine && !strings.ContainsAny(line, "\n{") && (indent != "" || line == "") {
		return brackets[:1] + line + brackets[1:]
	}
	return brackets[:1] + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indent + brackets[1:]
}

// Quote returns a server's text as a JSON string in which every character can be seen.
func Quote(text string) string { return layout{}.quote(text, "") }

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (l layout) quote(text, indent string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case shortEscapes[r] != "":
			b.WriteString(shortEscapes[r])
		case isVisible(r):
			b.WriteRune(r)
		default:
			for _, half := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, half)
			}
		}
		// Only the last of several breaks folds, or blank lines could scroll the rest off the screen.
		if l.folded && r == '\n' && i+1 < len(text) && text[i+1] != '\n' {
			b.WriteString("\n" + indent)
		}
	}
	return `"` + b.String() + `"`
}

// isVisible is false for controls, for spaces other than the plain one, and for the marks and letters that a font draws as nothing.
func isVisible(r rune) bool {
	const blankBraille = '\u2800'
	return unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) && r != blankBraille
}
