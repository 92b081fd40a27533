package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Entry is a Call, with what it takes to join its lines.
type Entry struct {
	Call
	PID int    `json:"pid"`           // tells a call that is still running from one whose process died
	Ref string `json:"ref,omitempty"` // for an agent's own tool, what the agent's Report will name

	// Rules names the policy's hooks, so that a report can tell which never fire. Only the day's first record of a policy keeps them.
	Rules []string `json:"rules,omitempty"`

	// Waiting says that the call waits for approval. The record of its decision will take this one's place.
	Waiting bool `json:"waits,omitempty"`
}

// Report is an agent's word on a call to its own tool.
type Report struct {
	Ran     string `json:"ran,omitempty"`     // ok or error
	Refused bool   `json:"refused,omitempty"` // by its user, whom it asked
}

// The kinds of line. Only the first has a decision at its top level, so a reader that knows just the first two passes over the others.
type (
	decisionLine struct {
		Version int `json:"v"`
		Entry
	}
	endingLine struct {
		Version int    `json:"v"`
		ID      string `json:"id"`
		Ending
	}
	waitingLine struct {
		Version int    `json:"v"`
		ID      string `json:"id"`
		Waiting Entry  `json:"waiting"`
	}
	reportLine struct {
		Version int       `json:"v"`
		Time    time.Time `json:"time"`
		Ref     string    `json:"ref"`
		Report
	}
)

func (e Entry) record() any {
	if e.Waiting {
		e.Waiting = false
		return waitingLine{version, e.ID, e}
	}
	return decisionLine{version, e}
}

// Record is a line of any kind, decoded.
type Record struct {
	Version int `json:"v"`
	Entry
	Refused bool   `json:"refused"`
	After   string `json:"after"`
	Chain   string `json:"chain"`

	Torn int `json:"-"` // how many bytes of a torn record come before it in its line
}

// Decode reads a line, or returns nil. After a torn write, the next record is glued to its remains, and is found there.
func Decode(text []byte) *Record {
	for torn, tries := 0, 0; tries < maxTears; tries++ {
		var r struct {
			Record
			Nested *Entry `json:"waiting"`
		}
		if json.Unmarshal(text[torn:], &r) == nil && r.Version > 0 {
			if r.Torn = torn; r.Nested != nil {
				r.Entry, r.Waiting = *r.Nested, true
			}
			return &r.Record
		}
		next := bytes.Index(text[min(torn+1, len(text)):], []byte(`{"v":`))
		if next < 0 {
			break
		}
		torn += 1 + next
	}
	return nil
}

// maxTears bounds the work on a line that was made to look like many.
const maxTears = 64

// ErrVersion is a record that a newer basisd wrote.
var ErrVersion = errors.New("which this basisd cannot read: update it")

// Known returns an error for a record of a later version.
func (r *Record) Known() error {
	if r.Version != version {
		return fmt.Errorf("a record of version %d, %w", r.Version, ErrVersion)
	}
	return nil
}

// Begins reports whether the record is a whole Entry. Any other adds to one.
func (r *Record) Begins() bool { return r.Decision != "" }

// Handle is the same for all the records of a call. Two calls may have one Ref, and a Report is then about the later.
func (e *Entry) Handle() string { return cmp.Or(e.Ref, e.ID) }

// Add completes the entry with a record that does not begin one.
func (e *Entry) Add(r *Record) {
	if e.Altered = e.Altered || r.Altered; r.Ref == "" {
		end := r.Ending
		end.Steps = append(e.Steps, end.Steps...)
		end.DecidedBy, end.Reason = cmp.Or(end.DecidedBy, e.DecidedBy), cmp.Or(end.Reason, e.Reason)
		e.Ending = end
		return
	}
	if !e.awaitsReport() {
		return
	}
	if e.Ran = r.Ran; e.Approval == nil && r.Refused {
		e.Approval = &Approval{No, ByAgent, e.User}
	} else if e.Approval == nil && e.Decision == "ask" {
		e.Approval = &Approval{Yes, ByAgent, e.User}
	}
}

func (e *Entry) awaitsReport() bool {
	return e.Ref != "" && e.Outcome == "delegated" && e.Ran == "" && (e.Approval == nil || e.Approval.Answer == Yes)
}

// Shown returns the call. If it has not ended, it is running or, if its process is gone, interrupted.
func (e *Entry) Shown(gone bool) Call {
	c := e.Call
	if c.Steps == nil {
		c.Steps = []Step{}
	}
	switch {
	case c.Outcome != "":
	case !gone:
		c.Outcome = Running
	case e.Machine != "": // which may only have gone offline
		c.Outcome, c.DecidedBy, c.Reason = Interrupted, "", "its machine has sent nothing more of it, so how it ended is not known"
	case e.Waiting:
		c.Outcome, c.Decision, c.Reason = Interrupted, "deny", "it never ran: basisd stopped while it waited for approval"
	default:
		c.Outcome = Interrupted
	}
	return c
}

var started = time.Now()

// WriterAlive doubts a process id after a day, since ids are reused. Of another machine's it knows nothing, and allows an hour.
func (e *Entry) WriterAlive() bool {
	if e.Machine != "" || e.Host != "" && e.Host != hostName() {
		return time.Since(e.Time).Abs() < time.Hour
	}
	if e.PID == os.Getpid() && e.Time.Before(started) { // in a container, each start has the same id
		return false
	}
	return e.PID > 0 && time.Since(e.Time) < 24*time.Hour && !errors.Is(syscall.Kill(e.PID, 0), syscall.ESRCH)
}
