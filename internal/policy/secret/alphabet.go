package secret

import "strings"

// alphabet is a set of ASCII characters.
type alphabet [2]uint64

const (
	digits    = "0123456789"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
)

var (
	hex      = alphabetOf(digits + "abcdefABCDEF")
	capitals = alphabetOf(digits + upperCase)
	alnum    = alphabetOf(digits + upperCase + lowerCase)
	word     = alphabetOf(digits + upperCase + lowerCase + "_")
	urlSafe  = alphabetOf(digits + upperCase + lowerCase + "_-")
	dotted   = alphabetOf(digits + upperCase + lowerCase + "_-.")
	pathSafe = alphabetOf(digits + upperCase + lowerCase + "_-/")
	base64   = alphabetOf(digits + upperCase + lowerCase + "+/=")
)

func alphabetOf(chars string) (a alphabet) {
	for _, c := range []byte(chars) {
		a[c/64] |= 1 << (c % 64)
	}
	return a
}

func (a alphabet) has(c byte) bool { return c < 128 && a[c/64]>>(c%64)&1 == 1 }

// skip returns the first position from i on whose character is not in the alphabet.
func (a alphabet) skip(text string, i int) int {
	for i < len(text) && a.has(text[i]) {
		i++
	}
	return i
}

func (a alphabet) spells(text string) bool { return a.skip(text, 0) == len(text) }

// startsWord reports whether no letter or digit comes before text[i], but for the end of an escape: \n, \u003d, %3D, or a terminal's.
func startsWord(text string, i int) bool {
	if i == 0 || !alnum.has(text[i-1]) {
		return true
	}
	back := func(n int, mark string) bool { return i >= n && strings.HasPrefix(text[i-n:], mark) }
	colour := strings.IndexByte("mK", text[i-1]) >= 0 && strings.HasSuffix(strings.TrimRight(text[max(0, i-24):i-1], digits+";"), "[")
	return back(2, `\`) || back(3, "%") || back(4, `\x`) || back(6, `\u`) || colour
}

func endsWord(text string, i int) bool { return i == len(text) || !alnum.has(text[i]) }
