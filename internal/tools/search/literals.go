package search

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Rough costs, in nanoseconds. They steer speed, and never the result.
const (
	passCost      = 0.03 // for each byte that a needle passes over
	stopCost      = 12   // each time that it stops to compare
	candidateCost = 100  // for each line that it hands to the automaton
	automatonCost = 1.5  // for each byte, with no needles at all
)

// required returns needles of which every match of re contains at least one,
// or nil if the automaton alone would be faster.
func required(re *syntax.Regexp) []needle {
	var choices [][]needle
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		for run := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return !hasOneSpelling(r, fold) }) {
			choices = append(choices, needlesFor(run, fold))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Min == 0 {
			return nil
		}
		for _, sub := range re.Sub {
			choices = append(choices, required(sub))
		}
	case syntax.OpAlternate:
		var union []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if needles == nil {
				return nil
			}
			union = append(union, needles...)
		}
		choices = append(choices, union)
	}
	return cheapest(choices)
}

// hasOneSpelling reports whether all that r matches has the same bytes, but for ASCII case.
// That rules out U+FFFD, which matches any invalid byte, and a folded k or s, which match K and ſ.
func hasOneSpelling(r rune, fold bool) bool {
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		if max(r, other) >= utf8.RuneSelf {
			return false
		}
	}
	return r != utf8.RuneError
}

// needlesFor keys a literal on its rarest byte. If that has two cases, it takes two needles.
func needlesFor(literal string, fold bool) []needle {
	text := []byte(literal)
	if fold {
		for i, b := range text {
			text[i] = lower(b)
		}
	}
	n := needle{text: text, fold: fold}
	for i, b := range text {
		if frequency(b) < frequency(text[n.keyAt]) {
			n.keyAt = i
		}
	}
	n.key = text[n.keyAt]
	if !fold || n.key < 'a' || n.key > 'z' {
		return []needle{n}
	}
	capital := n
	capital.key -= 'a' - 'A'
	return []needle{n, capital}
}

func cheapest(choices [][]needle) (best []needle) {
	lowest := automatonCost
	for _, needles := range slices.DeleteFunc(choices, func(c []needle) bool { return c == nil }) {
		cost := 0.0
		for _, n := range needles {
			// Each further byte weeds out stops, though less than by chance, since text is made of words.
			survivors := math.Pow(0.25, float64(len(n.text)-1))
			cost += passCost + frequency(n.key)*(stopCost+survivors*candidateCost)
		}
		if cost < lowest {
			best, lowest = needles, cost
		}
	}
	return best
}

// commonestFirst orders the bytes of typical source code.
const commonestFirst = " et\tra\nniso0lcu,dpfm)(.xg/_h1b=Av\"y:2STERCI6384kOwPD{}MNLF5VB-[]U*G79'X;W<>H&!+z\\qYK%|jZQ#$`J?^@~"

// frequency guesses what share of a file's bytes are b.
func frequency(b byte) float64 {
	rank := strings.IndexByte(commonestFirst, b)
	switch {
	case b >= 0xC0:
		rank = 20 // a whole script shares a few leading bytes
	case rank < 0:
		rank = len(commonestFirst)
	}
	return 0.06 * math.Pow(0.94, float64(rank))
}
