// Package state keeps what rules remember from one call to the next: marks, counts, repeats and a person's answers.
// None of it grows with the length of a session.
package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// Life is how long a session's or a workspace's state outlasts its last call.
	Life = 7 * 24 * time.Hour
	// markLife ends a workspace's mark, which the end of no session does.
	markLife = 24 * time.Hour
	// maxOpen bounds the calls that have yet to report back, as one that its user has refused never does.
	maxOpen = 64
)

// Store gives fn a session's state, with nobody else at it, and keeps what fn makes of it.
type Store interface {
	Update(session string, now time.Time, fn func(*State)) error
}

// State is a session's, and its workspace's, at one moment.
type State struct {
	Now                time.Time
	session, workspace *scope
}

// scope is the stored form.
type scope struct {
	Version int                  `json:"v"`
	Seen    time.Time            `json:"seen"` // to within an hour
	Marks   map[string]time.Time `json:"marks,omitempty"`
	Cleared map[string]time.Time `json:"cleared,omitempty"`
	Counts  map[string][]int64   `json:"counts,omitempty"` // by rule: when its latest calls went ahead, in Unix milliseconds

	// Only a session's.
	Last     string   `json:"last,omitempty"` // the digest of its latest call
	Repeats  int      `json:"repeats,omitempty"`
	Approved []string `json:"approved,omitempty"`
	Open     []Open   `json:"open,omitempty"`
}

func newState(now time.Time, session, workspace *scope) *State {
	for _, s := range []*scope{session, workspace} {
		if idle := now.Sub(s.Seen); idle > Life {
			*s = scope{Version: version, Seen: now}
		} else if idle > time.Hour {
			s.Seen = now
		}
	}
	maps.DeleteFunc(workspace.Marks, func(_ string, set time.Time) bool { return now.Sub(set) > markLife })
	return &State{now, session, workspace}
}

// ofRepository starts the stored name of a mark that a repository's rule has set. Such a rule needs
// no consent, so it must not be able to open or shut a gate that the user or the system keeps.
const ofRepository = "./"

// Marks lists the session's and the workspace's: all of them, and those that no repository has set.
func (s *State) Marks() (all, trusted []string) {
	all, trusted = []string{}, []string{}
	for _, stored := range slices.AppendSeq(slices.Collect(maps.Keys(s.session.Marks)), maps.Keys(s.workspace.Marks)) {
		mark, untrusted := strings.CutPrefix(stored, ofRepository)
		if all = append(all, mark); !untrusted {
			trusted = append(trusted, mark)
		}
	}
	slices.Sort(all)
	slices.Sort(trusted)
	return slices.Compact(all), slices.Compact(trusted)
}

// Repeat notes a call, and returns how many times in a row the session had made it already.
func (s *State) Repeat(digest string) int {
	if s.session.Last != digest {
		s.session.Last, s.session.Repeats = digest, 0
	}
	s.session.Repeats++
	return s.session.Repeats - 1
}

// Approved reports whether a person has said yes to a hook in this session.
func (s *State) Approved(key string) bool { return slices.Contains(s.session.Approved, key) }

// Change is what one hook does to the state when a call goes ahead.
type Change struct {
	Hook      string        `json:"hook"`
	File      string        `json:"file,omitempty"`      // the hook's: another file may have one of the same name
	Untrusted bool          `json:"untrusted,omitempty"` // that file is a repository's
	Workspace bool          `json:"workspace,omitempty"` // the marks and the count are that's, and not the session's
	Set       []string      `json:"set,omitempty"`
	Clear     []string      `json:"clear,omitempty"`
	Calls     int           `json:"calls,omitempty"` // of its limit
	Per       time.Duration `json:"per,omitempty"`
	Approval  string        `json:"approval,omitempty"` // the key under which a yes is remembered
}

func (c Change) stored(mark string) string {
	if c.Untrusted {
		return ofRepository + mark
	}
	return mark
}

func (c Change) counter() string { return c.Hook + " " + c.File }

func (s *State) scopeOf(c Change) *scope {
	if c.Workspace {
		return s.workspace
	}
	return s.session
}

// recent returns when the calls went ahead that count against a limit.
func (s *State) recent(c Change) []int64 {
	times := s.scopeOf(c).Counts[c.counter()]
	from, _ := slices.BinarySearch(times, s.Now.Add(-c.Per).UnixMilli()+1)
	return times[max(from, len(times)-c.Calls):]
}

// Wait returns how long a limit stays reached, or zero if it is not.
func (s *State) Wait(c Change) time.Duration {
	if times := s.recent(c); len(times) == c.Calls {
		return time.UnixMilli(times[0]).Add(c.Per).Sub(s.Now)
	}
	return 0
}

// Apply makes a change for a call that began at some time, and says what came of it, if anything did.
// A mark that was cleared while the call ran stays clear: tests that pass say nothing of an edit that they did not see.
func (s *State) Apply(c Change, began time.Time) string {
	in, done := s.scopeOf(c), []string(nil)
	for _, mark := range c.Clear {
		if _, had := in.Marks[c.stored(mark)]; had {
			done = append(done, "cleared "+mark)
		}
		delete(in.Marks, c.stored(mark))
		put(&in.Cleared, c.stored(mark), s.Now)
	}
	for _, mark := range c.Set {
		if in.Cleared[c.stored(mark)].After(began) && !slices.Contains(c.Clear, mark) {
			done = append(done, fmt.Sprintf("did not set %s, which was cleared while the call ran", mark))
			continue
		}
		if _, had := in.Marks[c.stored(mark)]; !had {
			done = append(done, "set "+mark)
		}
		put(&in.Marks, c.stored(mark), s.Now)
	}
	if c.Calls > 0 {
		times := append(s.recent(c), s.Now.UnixMilli())
		slices.Sort(times) // clocks may step back
		put(&in.Counts, c.counter(), times)
		done = append(done, fmt.Sprintf("counted, as call %d of %d", min(len(times), c.Calls), c.Calls))
	}
	if c.Approval != "" && !s.Approved(c.Approval) {
		s.session.Approved, done = append(s.session.Approved, c.Approval), append(done, "will not ask again in this session")
	}
	return strings.Join(done, "; ")
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// Open is a call whose end matters to the state.
type Open struct {
	Key     string    `json:"key"`
	Began   time.Time `json:"began"`
	Pending []Change  `json:"pending,omitempty"` // for when it has run
}

// Begin notes a call, in place of any with its key.
func (s *State) Begin(key string, pending []Change) {
	s.End(key)
	open := append(s.session.Open, Open{key, s.Now, pending})
	s.session.Open = open[max(len(open)-maxOpen, 0):]
}

// IsOpen reports whether there is a note of a call.
func (s *State) IsOpen(key string) bool {
	return slices.ContainsFunc(s.session.Open, func(o Open) bool { return o.Key == key })
}

// End returns the note of a call, and forgets it. Of one that it does not know, it says that it began just now.
func (s *State) End(key string) Open {
	i := slices.IndexFunc(s.session.Open, func(o Open) bool { return o.Key == key })
	if i < 0 {
		return Open{Began: s.Now}
	}
	open := s.session.Open[i]
	s.session.Open = slices.Delete(s.session.Open, i, i+1)
	return open
}

// Snapshot returns a copy that outlasts the update.
func (s *State) Snapshot() *State {
	clone := func(in scope) *scope {
		in.Marks, in.Cleared, in.Counts = maps.Clone(in.Marks), maps.Clone(in.Cleared), maps.Clone(in.Counts)
		for rule, times := range in.Counts {
			in.Counts[rule] = slices.Clone(times)
		}
		in.Approved, in.Open = slices.Clone(in.Approved), slices.Clone(in.Open)
		return &in
	}
	return &State{s.Now, clone(*s.session), clone(*s.workspace)}
}
