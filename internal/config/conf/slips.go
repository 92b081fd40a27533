package conf

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// A slip is valid YAML that says something other than what was typed. Read in
// silence, it would change a command or loosen a schema.

var curlyQuoted = regexp.MustCompile(`^(“[^“”]*”|‘[^‘’]*’)$`)

func (r *yamlReader) valueSlip(y *yaml.Node) string {
	isScalar := y.Kind == yaml.ScalarNode
	switch {
	case y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str", isScalar && r.bangs[position{y.Line, y.Column}]:
		return "YAML reads a leading ! as a tag, and drops it: put quotes around the value"
	case isScalar && y.Style == 0 && curlyQuoted.MatchString(y.Value):
		return "curly quotes would be part of the value: type straight ones"
	}
	return ""
}

func keySlip(mapping, key, value *yaml.Node) string {
	switch {
	case key.Style == 0 && strings.ContainsRune(key.Value, '\u00a0'):
		return noBreakAdvice
	case mapping.Style&yaml.FlowStyle != 0 && isBlank(value): // {type:string}, or {description: one, two}
		const slip = "YAML reads %.64q as a key with no value: put a space after a colon, and quotes around text that has a comma"
		return fmt.Sprintf(slip, key.Value)
	}
	return ""
}

// isBlank reports whether nothing at all was written for a value.
func isBlank(y *yaml.Node) bool { return y.Tag == "!!null" && y.Value == "" }

// position is a line and a column, counted from 1 in characters, as the parser does.
type position struct{ line, column int }

// bangs finds each "! ". A value that starts with one, such as the shell's
// "! grep", loses it, and the parser's tree keeps no trace of that but the value's position.
func bangs(data []byte) map[position]bool {
	found := map[position]bool{}
	for i, line := range bytes.Split(data, []byte("\n")) {
		column := 0
		for offset := range string(line) {
			if column++; bytes.HasPrefix(line[offset:], []byte("! ")) {
				found[position{i + 1, column}] = true
			}
		}
	}
	return found
}
