package secret

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// isEnvFile reports whether a file of that name has real settings, and not examples of them.
func isEnvFile(name string) bool {
	name = strings.ToLower(name)
	return (strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")) && !hasAny(wordsOf(name),
		"example examples sample samples template templates tmpl tpl dist default defaults schema")
}

// settings yields each name and value in a .env file. Loaders disagree on escapes and
// comments, so a name comes once for each reading of its value. A line that is no setting is skipped.
func settings(file string) iter.Seq2[string, string] {
	file, _, _ = transform.String(unicode.BOMOverride(transform.Nop), file)
	return func(yield func(name, value string) bool) {
		for rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file); rest != ""; {
			line, next, _ := strings.Cut(rest, "\n")
			var name string
			var readings []string
			if i := strings.IndexAny(line, "=:"); i > 0 {
				name = nameIn(line[:i])
				if name != "" {
					readings, next = readValue(strings.TrimLeft(rest[i+1:], " \t"))
				}
			}
			for _, value := range slices.Compact(readings) {
				if !yield(name, value) {
					return
				}
			}
			rest = next
		}
	}
}

// nameIn reads what comes before the = of a setting, also of one that is commented out: its value may well still work.
func nameIn(text string) string {
	words := strings.Fields(strings.TrimLeft(text, "# \t"))
	if len(words) == 2 && (words[0] == "export" || words[0] == "set") {
		words = words[1:]
	}
	if len(words) != 1 || !dotted.spells(words[0]) {
		return ""
	}
	return words[0]
}

// readValue reads the value that text starts with, and returns the lines after it.
func readValue(text string) (readings []string, rest string) {
	if end := closingQuote(text); end > 0 {
		line, rest, _ := strings.Cut(text[end+1:], "\n")
		if after := strings.TrimLeft(line, " \t;,"); after == "" || after[0] == '#' { // else the quote is a later setting's
			escapes := strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "\t", `\\`, `\`, `\$`, "$", `\`+text[:1], text[:1])
			return []string{text[1:end], escapes.Replace(text[1:end])}, rest
		}
	}
	line, rest, _ := strings.Cut(text, "\n")
	line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t#", " #"), " #")
	line = strings.Trim(line, " \t\"'")
	beforeHash, _, _ := strings.Cut(line, "#")
	return []string{line, beforeHash}, rest
}

func closingQuote(text string) int {
	if text == "" || strings.IndexByte("\"'`", text[0]) < 0 {
		return 0
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i
		}
	}
	return 0
}
