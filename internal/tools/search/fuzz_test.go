package search

import (
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func FuzzScanAgreesWithRegexp(f *testing.F) {
	f.Add(`[A-Z]\w+Timeout\b`, "ReadTimeout\r\nreadTimeouts\n", false, uint8(0))
	f.Add(`^(sky|zq{2,})$`, "\uFEFFſ\u212ay\nZQQ", true, uint8(200))
	f.Add(`\x{FFFD}z|é\B`, "\xffz\naé é\r", false, uint8(1))
	f.Fuzz(func(t *testing.T, pattern, text string, ignoreCase bool, buffer uint8) {
		if _, err := regexp.Compile(pattern); err != nil || len(pattern) > 60 ||
			len(text) > maxTextBytes || checkText([]byte(text)) != nil {
			return
		}
		if _, err := regexp.Compile("(?i)" + pattern); err == nil {
			agreesWithRegexp(t, Query{Pattern: pattern, IgnoreCase: ignoreCase}, text, 8+int(buffer))
		}
	})
}

func FuzzGlobListIsItsGlobs(f *testing.F) {
	f.Add("*.{go,md}", "[,a]*", "a.go")
	f.Add(`a\,b`, "src/**/x", "src/a,b")
	f.Fuzz(func(t *testing.T, first, second, file string) {
		var alone []globs
		for _, glob := range []string{first, second} {
			g, err := parseGlobs(glob, ".")
			if err != nil || len(g.include) != 1 || len(splitGlobs(glob)) != 1 || !doublestar.ValidatePattern(glob) ||
				len(glob) > 30 || len(file) > 30 {
				return
			}
			alone = append(alone, g)
		}
		a, b := alone[0].selects(file), alone[1].selects(file)
		for list, want := range map[string]bool{first + "," + second: a || b, first + ",!" + strings.TrimSpace(second): a && !b} {
			if g, err := parseGlobs(list, "."); err == nil && g.selects(file) != want ||
				err != nil && !strings.Contains(err.Error(), "too involved") {
				t.Errorf("%q selects %q: want %v; %v", list, file, want, err)
			}
		}
	})
}
