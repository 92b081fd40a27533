package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/basisd/basisd/internal/text/plain"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// comparedLines is how much of one comparison a page shows.
const comparedLines = 2000

// comparison is how one input differs from another in its values: not in their order, their escapes or a number's form.
type comparison []diffLine

func compare(before, after any) (c comparison) {
	if c.values("", before, after); len(c) > comparedLines {
		c = append(c[:comparedLines], diffLine{Kind: "note", Text: fmt.Sprintf("and %d more lines", len(c)-comparedLines)})
	}
	return c
}

// absent stands for the value of a member that only the other side has.
type absent struct{}

func (c *comparison) values(path string, before, after any) {
	if sameValue(before, after) {
		return
	}
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			c.objects(path, before, after)
			return
		}
	case []any:
		if after, ok := after.([]any); ok {
			c.lists(path, before, after)
			return
		}
	case string:
		if after, ok := after.(string); ok && strings.Contains(before+after, "\n") {
			c.texts(path, before, after)
			return
		}
	}
	c.whole("removed", path, before)
	c.whole("added", path, after)
}

func (c *comparison) whole(kind, path string, value any) {
	if value != (absent{}) {
		*c = append(*c, diffLine{Kind: kind, Text: plain.Cut(path, 200) + ": " + spell(string(rawjson.Must(value)))})
	}
}

var simpleName = regexp.MustCompile(`^[\w$-]+$`)

func (c *comparison) objects(path string, before, after map[string]any) {
	if path != "" {
		path = plain.Cut(path, 200) + "."
	}
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		in := func(object map[string]any) any {
			if value, has := object[name]; has {
				return value
			}
			return absent{}
		}
		shown := name
		if !simpleName.MatchString(name) {
			shown = spell(strconv.Quote(name))
		}
		c.values(path+shown, in(before), in(after))
	}
}

// lists leaves out the items that both start or end with, so that one put in between does not seem to change the rest.
func (c *comparison) lists(path string, before, after []any) {
	path = plain.Cut(path, 200)
	item := func(i int) string { return fmt.Sprintf("%s[%d]", path, i) }
	if len(before) == len(after) {
		for i := range before {
			c.values(item(i), before[i], after[i])
		}
		return
	}
	start, end, shorter := 0, 0, min(len(before), len(after))
	for start < shorter && sameValue(before[start], after[start]) {
		start++
	}
	for start+end < shorter && sameValue(before[len(before)-1-end], after[len(after)-1-end]) {
		end++
	}
	for i := start; i < len(before)-end; i++ {
		c.whole("removed", item(i), before[i])
	}
	for i := start; i < len(after)-end; i++ {
		c.whole("added", item(i), after[i])
	}
}

// texts shows the lines that changed, among their neighbours. A line break at the very end shows as an empty last line.
func (c *comparison) texts(path, before, after string) {
	var f diffFile
	for line := range strings.Lines(udiff.Unified("before", "after", before+"\n", after+"\n")) {
		l, shown := f.read(line)
		switch {
		case !shown:
			continue
		case l.Kind == "hunk":
			l.Text = fmt.Sprintf("%s, from line %d", plain.Cut(path, 200), f.old)
		case strings.ContainsFunc(l.Text, unseenInText):
			l.Text = spell(strconv.Quote(l.Text))
		}
		*c = append(*c, l)
	}
}

// decode keeps a number's digits. What is not JSON gives nil.
func decode(raw json.RawMessage) (value any) {
	d := json.NewDecoder(bytes.NewReader(raw))
	d.UseNumber()
	_ = d.Decode(&value)
	return value
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || normal(a) == normal(b))
	}
	return a == b
}

// normal writes equal numbers alike. It works on the text, since a float would lose digits and a fraction could fill the memory.
func normal(n json.Number) string {
	mantissa, power, scaled := strings.Cut(strings.ToLower(string(n)), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if scaled && err != nil {
		return string(n)
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	return fmt.Sprint(negative, " ", strings.TrimLeft(digits, "0"), " ", exponent+int64(len(whole)-len(digits)))
}
