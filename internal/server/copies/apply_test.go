package copies

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 20, "how many random trees to hold to git apply")

var (
	oddNames = []string{"a", "b", "a.txt", "a b", " a", "a ", "-n", `q"uote`, `back\slash`, "t\tab",
		"new\nline", "cr\r", "é", "caf\xe9", "a b/c", "dev/null", "*"}
	oddLines = []string{
		"a\n", "a\n", "b\n", "\n", "\n", "crlf\r\n", "\r\n", "cr\r", "caf\xe9\n",
		"\xef\xbb\xbf", "space \n", "\t\n", "-- a/b\n", "++ b/a\n",
		"@@ -1 +1 @@\n", "\\ No newline at end of file\n", "diff --git a/a b/a\n", "no end",
	}
)

type dice struct{ *rand.Rand }

func (d dice) pick(from []string) string { return from[d.IntN(len(from))] }

func (d dice) lines(n int) (lines []string) {
	for unique := d.IntN(3); len(lines) < n; {
		if d.IntN(3) < unique {
			lines = append(lines, fmt.Sprintln(d.IntN(1000)))
		} else {
			lines = append(lines, d.pick(oddLines))
		}
	}
	return lines
}

func (d dice) content() string {
	mode := d.pick([]string{"", "", "x "})
	switch d.IntN(8) {
	case 0:
		return mode
	case 1:
		// Never a loop: git cannot put a folder in the place of one, even from a patch of its own.
		return "-> " + d.pick(oddNames) + d.pick([]string{".target", "\n", ".target/.."})
	case 2:
		data := make([]byte, 1+d.IntN(300))
		for i := range data[1:] {
			data[1+i] = byte(d.Uint32())
		}
		return mode + string(data)
	}
	return mode + strings.Join(d.lines(d.IntN(1<<d.IntN(10))), "")
}

func (d dice) edit(text string) string {
	if strings.HasPrefix(text, "-> ") {
		return text + "2"
	}
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(text, "x ")))
	for range d.IntN(1 << d.IntN(8)) {
		at := d.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(len(lines), at+d.IntN(3)), d.lines(d.IntN(3))...)
	}
	return d.pick([]string{"", "", "x "}) + strings.Join(lines, "")
}

// put adds a file in place of any that is above or below it, which is how files and folders trade places.
func put(f files, path, content string) {
	maps.DeleteFunc(f, func(other, _ string) bool {
		return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
	})
	f[path] = content
}

func (d dice) add(f files, n int) files {
	for range n {
		put(f, d.pick([]string{"", d.pick(oddNames) + "/", d.pick(oddNames) + "/"})+d.pick(oddNames), d.content())
	}
	return f
}

// roundTrip checks that git apply turns the source into the copy.
func roundTrip(t *testing.T, before, after files) {
	source := folderOf(t, before)
	patch := diff(t, mustMake(t, spec(t, source, "")).snapshot, folderOf(t, after))
	runGit(t, source, patch, "apply")
	equal(t, contents(t, source), after)
}

func TestGitAppliesRandomChanges(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
			before, after := d.add(files{}, 40), files{}
			for _, path := range slices.Sorted(maps.Keys(before)) {
				switch d.IntN(6) {
				case 0:
				case 1:
					after[path] = before[path]
				case 2:
					after[path] = d.content()
				default:
					after[path] = d.edit(before[path])
				}
			}
			roundTrip(t, before, d.add(after, 8))
		})
	}
}

func TestGitAppliesAFolderInPlaceOfALinkToOne(t *testing.T) {
	roundTrip(t, files{"a": "-> b", "b/file": "1", "c/file": "2"}, files{"a/file": "3", "b/file": "1", "c": "-> b"})
}

func TestPastItsEffortAPatchIsLongerAndStillApplies(t *testing.T) {
	set(t, &maxEffort, 6)
	old, now := "top\n1\nsame\n2\nend\n", "top\none\nsame\ntwo\nend\n"
	before, after := files{"a": old, "b": old}, files{"a": now, "b": now}
	equal(t, strings.Count(diff(t, folderOf(t, before), folderOf(t, after)), "\n-same\n"), 1)
	roundTrip(t, before, after)
}

func TestGitAppliesLargeFiles(t *testing.T) {
	long, late := strings.Repeat("\n", maxLines+1), strings.Repeat("a", 3*chunk)
	roundTrip(t, files{"long": long, "late": late + "a"}, files{"long": long + "end", "late": late + "b"})
}

// Many more files than git could be started for, with lines so alike that lcs has to give up.
func TestEditsRebuildTheFile(t *testing.T) {
	for seed := range 20 * *seeds {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 1))}
		a, b := d.lines(d.IntN(400)), d.lines(d.IntN(400))
		var got []string
		at := 0
		for _, e := range edits(a, b, new(1000)) {
			if got = append(got, a[at:e.Start]...); len(got) != e.ReplStart {
				t.Fatalf("seed %d: %+v is out of step", seed, e)
			}
			got, at = append(got, b[e.ReplStart:e.ReplEnd]...), e.End
		}
		if !slices.Equal(append(got, a[at:]...), b) {
			t.Fatalf("seed %d: the edits give another file", seed)
		}
	}
}
