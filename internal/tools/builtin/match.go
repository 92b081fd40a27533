package builtin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxCounted = 1000 // matches; counting overlaps without end would take quadratic time
	maxListed  = 10   // lines in a message
)

// matcher finds old text in a file as read_file shows it, and replaces it in the file as it is.
type matcher struct {
	data, old string
	view      string // data, with LF for CRLF unless exact
	exact     bool   // old spells out a CR, so the caller is minding the line endings
}

func newMatcher(data, old string) matcher {
	m := matcher{data: data, old: old, view: data, exact: strings.Contains(old, "\r")}
	if !m.exact {
		m.view = strings.ReplaceAll(data, "\r\n", "\n")
	}
	return m
}

// lines returns the line of each match. Overlapping ones count: either may be the one that was meant.
func (m matcher) lines() (lines []int) {
	for rest, line := m.view, 1; len(lines) <= maxCounted; {
		i := strings.Index(rest, m.old)
		if i < 0 {
			break
		}
		lines = append(lines, line+strings.Count(rest[:i], "\n"))
		line, rest = line+strings.Count(rest[:i+1], "\n"), rest[i+1:]
	}
	return lines
}

// replace replaces every match, from the left, and says how many there were.
func (m matcher) replace(text string) (edited string, n int, err error) {
	withCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	var out strings.Builder
	at, lineEnd, crlf := 0, -1, false // in data
	for before, rest, found := strings.Cut(m.view, m.old); found; before, rest, found = strings.Cut(rest, m.old) {
		start := m.advance(at, len(before))
		if start > lineEnd {
			lineEnd, crlf = m.ending(start)
		}
		out.WriteString(m.data[at:start])
		if crlf && !m.exact {
			out.WriteString(withCRLF)
		} else {
			out.WriteString(text)
		}
		if at, n = m.advance(start, len(m.old)), n+1; out.Len() > maxEdit {
			break
		}
	}
	if out.WriteString(m.data[at:]); out.Len() > maxEdit {
		return "", 0, errTooLarge
	}
	return out.String(), n, nil
}

// advance moves through data by n bytes of the view.
func (m matcher) advance(at, n int) int {
	for range n {
		if !m.exact && strings.HasPrefix(m.data[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// ending finds the end of the line that holds a byte, and whether it is CRLF.
// A last line with no ending takes after the one before it.
func (m matcher) ending(at int) (end int, crlf bool) {
	if i := strings.IndexByte(m.data[at:], '\n'); i >= 0 {
		return at + i, strings.HasSuffix(m.data[:at+i], "\r")
	}
	return len(m.data), strings.HasSuffix(m.data[:strings.LastIndexByte(m.data, '\n')+1], "\r\n")
}

var lineNumber = regexp.MustCompile(`^\d+\t`)

// missing explains that there is no match, by the likeliest slip.
func (m matcher) missing() error {
	squeeze := strings.NewReplacer(" ", "", "\t", "", "\r", "").Replace
	hint := "read the file again, and copy the text exactly"
	switch {
	case lineNumber.MatchString(m.old):
		hint = "leave out the number and the tab that read_file puts before each line"
	case strings.ContainsRune(m.old, utf8.RuneError) && !utf8.ValidString(m.data):
		hint = "\uFFFD stands for bytes that are not UTF-8, and cannot match them: edit the text on either side"
	case strings.TrimSpace(m.old) != "" && strings.Contains(squeeze(m.view), squeeze(m.old)):
		hint = "it is there with other white space: copy the spaces and tabs exactly"
	}
	return errors.New("old does not occur in it: " + hint)
}

// ambiguous explains that there are several matches, on these lines.
func ambiguous(lines []int) error {
	times := strconv.Itoa(len(lines))
	if len(lines) > maxCounted {
		times = fmt.Sprint("over ", maxCounted)
	}
	var listed []string
	for i, line := range slices.Compact(lines) {
		if i == maxListed {
			listed = append(listed, "…")
			break
		}
		listed = append(listed, strconv.Itoa(line))
	}
	where := "line " + listed[0]
	if len(listed) > 1 {
		where = "lines " + strings.Join(listed, ", ")
	}
	return fmt.Errorf("old occurs %s times, on %s: include more of the text around it, or set replace_all", times, where)
}
