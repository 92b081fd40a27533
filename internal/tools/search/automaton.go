package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxCacheBytes bounds an automaton. Past it the states are dropped, and built again as needed.
	maxCacheBytes = 4 << 20
	stateBytes    = 1200
	edgeBytes     = 32

	// edge stands for the rune before a line's first, and after its last.
	edge rune = -1
)

// automaton runs a regexp program at one table look-up a byte. It builds each
// state when the text first leads there. It is for one goroutine.
type automaton struct {
	program *syntax.Prog
	wanted  func() bool // asked now and then, in case a pattern never stops building states
	start   *state
	states  map[string]*state
	size    int
	seen    []bool // scratch, by instruction
}

// state is all that the line so far means for the rest of it.
type state struct {
	ascii   [utf8.RuneSelf]*state // where each rune leads, if known
	other   map[rune]*state
	end     *state
	threads []uint32 // the instructions that matches under way have reached
	before  rune     // edge, or a stand-in for the last rune, as ^ and \b see it
}

// The two states that end a line's run.
var matched, abandoned = new(state), new(state)

func newAutomaton(program *syntax.Prog, wanted func() bool) *automaton {
	a := &automaton{program: program, wanted: wanted, seen: make([]bool, len(program.Inst))}
	a.clear()
	return a
}

func (a *automaton) clear() {
	a.start, a.states, a.size = &state{before: edge}, map[string]*state{}, 0
}

// feed carries on from s over part of a line, and stops where the earliest match ends.
func (a *automaton) feed(s *state, text []byte) (_ *state, at int) {
	for at < len(text) {
		var next *state
		r, width := rune(text[at]), 1
		if r < utf8.RuneSelf {
			if next = s.ascii[r]; next == nil {
				next = a.step(s, r)
				s.ascii[r] = next
			}
		} else {
			r, width = utf8.DecodeRune(text[at:])
			next = a.stepOther(s, r)
		}
		if next == matched || next == abandoned {
			return next, at
		}
		s, at = next, at+width
	}
	return s, at
}

// accepts reports whether a line that ends in s matches.
func (a *automaton) accepts(s *state) bool {
	if s == matched || s == abandoned {
		return s == matched
	}
	if s.end == nil {
		s.end = a.step(s, edge)
	}
	return s.end == matched
}

func (a *automaton) stepOther(s *state, r rune) *state {
	next := s.other[r]
	if next == nil {
		if s.other == nil {
			s.other = map[rune]*state{}
		}
		next = a.step(s, r)
		s.other[r] = next
		a.size += edgeBytes
	}
	return next
}

// step works out where r leads from s. A new match may begin at any rune.
func (a *automaton) step(s *state, r rune) *state {
	holds := syntax.EmptyOpContext(s.before, r)
	clear(a.seen)
	var threads []uint32
	for todo := append(slices.Clone(s.threads), uint32(a.program.Start)); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		}
	}
	slices.Sort(threads)
	if syntax.IsWordChar(r) {
		return a.intern(slices.Compact(threads), 'a')
	}
	return a.intern(slices.Compact(threads), ' ')
}

func (a *automaton) intern(threads []uint32, before rune) *state {
	if a.size > maxCacheBytes {
		if a.clear(); !a.wanted() {
			return abandoned
		}
	}
	key := []byte{byte(before)}
	for _, pc := range threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{threads: threads, before: before}
		a.states[string(key)] = s
		a.size += stateBytes + 2*len(key)
	}
	return s
}
