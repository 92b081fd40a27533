package guide

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// CheckArguments refuses arguments too large to give to Render, since a body may repeat them.
func CheckArguments(arguments string) error {
	if len(arguments) > maxTyped {
		return fmt.Errorf("the arguments are larger than the limit of %d MiB: put the text in a file, and name that", maxTyped>>20)
	}
	return nil
}

const (
	allArguments = "$ARGUMENTS"
	maxArguments = 9 // so that $10 and $250 stay prices
)

var (
	skillPlace = regexp.MustCompile(`\$ARGUMENTS\b`)
	// A quote counts only around a whole argument, so that an apostrophe is none.
	argument = regexp.MustCompile(`(?s)(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'\pL)*?)'|“([^”]*)”|(\S+))(?:\s+|$)`)
	escape   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// Render fills in the arguments, in one pass, and appends those that have no place.
func (t Template) Render(arguments string) string {
	arguments = strings.TrimSpace(arguments)
	given := argument.FindAllStringSubmatch(arguments, maxArguments)
	used, usedAll := make([]bool, maxArguments), false
	text := t.placeholder().ReplaceAllStringFunc(t.Body, func(place string) string {
		switch i := t.position(place); {
		case place == "$$":
			return "$"
		case place == allArguments:
			usedAll = true
			return arguments
		case i < 0:
			return place
		case i < len(given):
			used[i] = true
			return unescape.Replace(given[i][1]) + strings.Join(given[i][2:], "")
		}
		return ""
	})
	if usedAll {
		return text
	}
	unused := ""
	for i, match := range given {
		if arguments = arguments[len(match[0]):]; !used[i] {
			unused += match[0]
		}
	}
	return paragraphs(text, unused+arguments)
}

// placeholder matches the longest word after a $, so that $file is not found in $filename.
func (t Template) placeholder() *regexp.Regexp {
	pattern := `\$|\d+|[A-Za-z_]\w*`
	for _, name := range t.Arguments { // which may be no word to \w, as pr-number is not
		pattern += "|" + regexp.QuoteMeta(name)
	}
	re := regexp.MustCompile(`\$(?:` + pattern + `)`)
	re.Longest()
	return re
}

// position returns the index of the argument that $1 or $name stands for, or -1.
func (t Template) position(place string) int {
	if len(place) == 2 && '1' <= place[1] && place[1] <= '9' {
		return int(place[1] - '1')
	}
	return slices.Index(t.Arguments, place[1:])
}

// Join writes values as a user would type them, so that Render takes each as one argument.
func Join(values []string) string {
	typed := slices.Clone(values)
	for i, value := range values {
		if !slices.Equal(strings.Fields(value), []string{value}) || strings.ContainsAny(value, `"'“`) {
			typed[i] = `"` + escape.Replace(value) + `"`
		}
	}
	return strings.Join(typed, " ")
}

// Render returns the skill's text. Only $ARGUMENTS is filled in: in a skill, $1 and $$ belong to its shell examples.
func (s Skill) Render(arguments string) string {
	text := paragraphs(s.Body, arguments)
	if skillPlace.MatchString(s.Body) {
		text = skillPlace.ReplaceAllLiteralString(s.Body, strings.TrimSpace(arguments))
	}
	return paragraphs(fmt.Sprintf("This is the skill %s. The files that it names are in %s.", s.Name, filepath.Dir(s.Path)), text)
}

func paragraphs(first, second string) string {
	if second = strings.TrimSpace(second); second == "" {
		return first
	}
	return first + "\n\n" + second
}

// limitPlaces keeps a small file from multiplying its arguments into a huge prompt.
func (d *document) limitPlaces(places int) {
	if places > maxPlaces {
		d.fail(0, "it has more than the limit of %d places for arguments: remove some", maxPlaces)
	}
}

func (t Template) places() (n int) {
	for _, place := range t.placeholder().FindAllString(t.Body, -1) {
		if place == allArguments || t.position(place) >= 0 {
			n++
		}
	}
	return n
}
