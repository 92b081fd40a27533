// Package audit writes and reads the log of calls: JSON lines, a file for
// each day, shared by any number of processes.
//
// A call that runs has two lines in the same file: its decision, written
// before the tool starts, and its outcome. A call that does not run has one.
// entry.go has the other kinds of line, and chain.go how each is tied to those before it.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// version is the format's, and starts every line.
const version = 1

// The outcomes that a reader gives to a call with no second line.
const (
	Interrupted = "interrupted" // its process is gone
	Running     = "running"
)

// Delivery is the event of a step that says what an agent made of an output that it was told to change.
const Delivery = "delivery"

// Refusal is the event of the one step in the record of a no to a code.
const Refusal = "refusal"

// Call is everything known of one call.
type Call struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	User      string    `json:"user"`
	Host      string    `json:"host,omitempty"`
	Machine   string    `json:"machine,omitempty"` // only on a server that the call was shipped to
	Workspace string    `json:"workspace"`
	Tenant    string    `json:"tenant,omitempty"`
	Session   string    `json:"session,omitempty"`
	Agent     string    `json:"agent"`
	Tool      string    `json:"tool"`
	Foreign   *Foreign  `json:"foreign,omitempty"`

	// An input is an object. One that is too long, or is not JSON, is kept as
	// a string that holds its start, beside the digest of the whole.
	Input            json.RawMessage `json:"input"`
	InputSHA256      string          `json:"input_sha256,omitempty"`
	FinalInput       json.RawMessage `json:"final_input,omitempty"`
	FinalInputSHA256 string          `json:"final_input_sha256,omitempty"`
	Masked           bool            `json:"masked,omitempty"` // Input had a secret

	Defaults json.RawMessage `json:"defaults,omitempty"` // added to Input before the hooks saw it; only if one then rewrote it

	Action json.RawMessage `json:"action,omitempty"` // a hooks.Action, of the final input
	Marks  []string        `json:"marks,omitempty"`  // as the hooks saw them

	Decision     string    `json:"decision"` // allow or deny; ask, if it still waits or the agent was left to ask
	Approval     *Approval `json:"approval,omitempty"`
	PolicyDigest string    `json:"policy_digest"`
	Ending
	Ran string `json:"ran,omitempty"` // ok or error, once an agent has reported on its own tool

	Altered bool `json:"altered,omitempty"` // only in a server's index: one of its lines does not match its own sum
}

// Approval is the answer to a question about a call. A question that got none has no Approval.
type Approval struct {
	Answer string `json:"answer"`
	By     string `json:"by"`
	User   string `json:"user,omitempty"`
}

// An Approval's answers.
const (
	Yes = "yes"
	No  = "no"
)

// Who gave an Approval.
const (
	ByPerson = "person"
	ByFlag   = "flag"
	ByMemory = "remembered"
	ByAgent  = "agent" // which asked its own user
)

// Foreign marks a call to an agent's own tool, with what it takes to judge it again.
type Foreign struct {
	Like string `json:"like,omitempty"`
	Dir  string `json:"cwd,omitempty"`
}

// Ending is the part of a Call that its second line completes.
type Ending struct {
	DecidedBy   string  `json:"decided_by,omitempty"`
	Reason      string  `json:"reason,omitempty"`
	Steps       []Step  `json:"steps"`
	Outcome     string  `json:"outcome,omitempty"`
	NotStarted  bool    `json:"not_started,omitempty"` // it was allowed, but its program could not be started
	OutputBytes int     `json:"output_bytes,omitempty"`
	DurationMS  float64 `json:"duration_ms"`
}

// Step is one asking of one hook, or of the approver.
type Step struct {
	By         string          `json:"by"`
	Event      string          `json:"event"`
	Recheck    bool            `json:"recheck,omitempty"`
	Monitor    bool            `json:"monitor,omitempty"` // the decision changed nothing
	Changed    bool            `json:"changed,omitempty"` // the step is a change to marks or counts
	Decision   string          `json:"decision"`
	Reason     string          `json:"reason,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
	DurationMS float64         `json:"duration_ms"`
}

// Millis converts a duration for the log.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Mask passes all that a caller or a hook wrote through mask. It comes before the writer's clipping, which could cut a secret in two.
func (c *Call) Mask(mask func(string) string) {
	given := string(c.Input)
	input := mask(given)
	c.Tool, c.Input, c.Masked = mask(c.Tool), []byte(input), input != given
	c.FinalInput, c.Action = []byte(mask(string(c.FinalInput))), []byte(mask(string(c.Action)))
	c.Defaults = []byte(mask(string(c.Defaults)))
	c.Ending.Mask(mask)
}

// Mask is Call.Mask for an outcome.
func (e *Ending) Mask(mask func(string) string) {
	e.Reason = mask(e.Reason)
	for i, s := range e.Steps {
		e.Steps[i].Reason, e.Steps[i].Input = mask(s.Reason), []byte(mask(string(s.Input)))
	}
}

const (
	maxInput = 64 << 10
	maxText  = 4 << 10
)

// clip bounds what a caller or a hook can put in the log.
func (c *Call) clip() {
	c.Tool, c.Agent, c.Session = clipText(c.Tool), clipText(c.Agent), clipText(c.Session)
	c.Input, c.InputSHA256 = clipInput(c.Input)
	c.FinalInput, c.FinalInputSHA256 = clipInput(c.FinalInput)
	c.Defaults, _ = clipInput(c.Defaults)
	if len(c.Action) > maxInput || !rawjson.IsObject(c.Action) {
		c.Action = nil
	}
	if a := c.Approval; a != nil {
		c.Approval = &Approval{a.Answer, a.By, clipText(a.User)}
	}
	c.Ending.clip()
}

func (e *Ending) clip() {
	e.Reason = clipText(e.Reason)
	for i := range e.Steps {
		e.Steps[i].Reason = clipText(e.Steps[i].Reason)
		e.Steps[i].Input, _ = clipInput(e.Steps[i].Input)
	}
}

func clipText(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

func clipInput(input json.RawMessage) (kept json.RawMessage, digest string) {
	if len(input) == 0 {
		return nil, ""
	}
	if len(input) <= maxInput && rawjson.IsObject(input) && shallow(input) {
		return input, ""
	}
	sum := sha256.Sum256(input)
	return rawjson.Must(clipText(string(input[:min(len(input), maxText+1)]))), hex.EncodeToString(sum[:])
}

// shallow keeps out a refused input that is nested so deeply that no decoder would read the line around it.
func shallow(input []byte) bool {
	if bytes.Count(input, []byte("["))+bytes.Count(input, []byte("{")) <= rawjson.MaxDepth {
		return true
	}
	_, _, err := rawjson.Parse(input)
	return err == nil
}
