package conf

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// hint names a usual cause of a parser's terse error, by the look of the line.
type hint struct {
	line   *regexp.Regexp
	advice string
}

const noBreakAdvice = "this line has no-break spaces: type plain ones"

var (
	// pasteHints are for what comes along with text from a chat, a web page or a merge.
	pasteHints = []hint{
		{regexp.MustCompile("^\\s*```"), "remove the Markdown fence around the text"},
		{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "resolve the merge conflict"},
		{regexp.MustCompile(`^\s*\x{a0}|[:,-]\x{a0}`), noBreakAdvice},
	}

	jsonHints = slices.Concat(pasteHints, []hint{
		{regexp.MustCompile(`^\s*#`), "start a comment with //"},
		{regexp.MustCompile(`(^|[:,\[{])\s*['“‘]`), `use straight double quotes (")`},
		{regexp.MustCompile(`^[\s{]*[\w$]+\s*:`), "put double quotes around keys, or name the file .yaml if it is YAML"},
		{regexp.MustCompile(`[^\\]\\[^"\\/bfnrtu]`), `write a backslash as \\`},
	})

	// lateHints are for lines that YAML takes as the start of a long text, so that it fails on the next one.
	lateHints = []hint{
		{regexp.MustCompile(`^[ -]*[\w$]+:\x{a0}`), noBreakAdvice},
		{regexp.MustCompile(`^\s*//`), "start a comment with #"},
		{regexp.MustCompile(`^ *[\w$]+:[^\s/]`), "put a space after the colon"},
	}

	yamlHints = slices.Concat(pasteHints, lateHints, []hint{
		{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
		{regexp.MustCompile(`[\[,]\s*[^\s"',\[]*(\$\{|\{\{)|(: |- )\{\{`), "put quotes around a value that has {{…}} or ${…}"},
		{regexp.MustCompile(`([\[,]|: |- )\s*\*`), "put quotes around a value that starts with *"},
		{regexp.MustCompile(`"[^"]*[^"\\]\\[^"\\nt]`), "put single quotes around a value that has a backslash"},
		{regexp.MustCompile(`\{.*: [^"'{\[,]*\?`), "inside {…}, put quotes around a value that has a ?"},
		{regexp.MustCompile(`: [^"'{\[].*: `), `put quotes around a value that has ": " in it`},
	})

	yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

// advice returns the first hint that fits the line, as the end of a message.
func advice(hints []hint, line []byte) string {
	for _, h := range hints {
		if h.line.Match(line) {
			return "; " + h.advice
		}
	}
	return ""
}

func (f *File) jsonProblem(data []byte, err error) {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	lines := bytes.Split(bytes.TrimRight(data, " \t\r\n"), []byte("\n"))
	line = max(1, min(line, len(lines)))
	f.problem(line, "not valid JSON at column %d: %.200v%s", column, errors.Unwrap(err), advice(jsonHints, lines[line-1]))
}

// yamlProblem reports a syntax error. The parser's own line is often that of
// the enclosing block, so this finds the shortest start of the file that fails the same way.
func (f *File) yamlProblem(data []byte, err error) {
	what := yamlPrefix.ReplaceAllString(err.Error(), "")
	lines := bytes.SplitAfter(bytes.TrimRight(data, "\r\n"), []byte("\n"))
	// A start that ends inside a long [list] fails for that reason alone, so never look before the parser's line.
	var reported int
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &reported)
	high := len(lines) - 1
	low := max(0, min(reported-1, high))
	for low < high {
		middle := (low + high) / 2
		if err := yaml.Unmarshal(bytes.Join(lines[:middle+1], nil), new(yaml.Node)); err != nil && strings.HasSuffix(err.Error(), what) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	if low > 0 && strings.HasPrefix(what, "mapping values") && advice(lateHints, lines[low-1]) != "" {
		low--
	}
	hint := advice(yamlHints, lines[low])
	if hint == "" && (strings.HasSuffix(what, "expected key") || strings.HasSuffix(what, "'-' indicator")) {
		hint = "; check this line's indentation and quotes"
	}
	f.problem(low+1, "not valid YAML: %.200s%s", what, hint)
}
