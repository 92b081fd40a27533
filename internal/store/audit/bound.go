package audit

import (
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// What one record may hold, beyond the limits of each text and input.
const (
	maxNames    = 2000 // steps, marks or rules
	maxName     = 256
	maxRewrites = 32
	maxReasons  = 256 << 10 // bytes, of all its steps
)

// The times that a record may have.
var (
	firstTime = time.Unix(0, 0).UTC()
	LastTime  = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Clamp returns the nearest time that a record may have, in UTC.
func Clamp(t time.Time) time.Time {
	if t.Before(firstTime) {
		return firstTime
	} else if t.After(LastTime) {
		return LastTime
	}
	return t.UTC()
}

// Bound cuts a record, which anyone may have written, to a size and shape that are safe to store and show. It is given the record's line.
func (r *Record) Bound(line []byte) {
	r.Time, r.Altered = Clamp(r.Time), r.Chain != "" && !sumIsRight(line[r.Torn:])
	cut(maxName, &r.ID, &r.Ref, &r.User, &r.Host, &r.Tenant, &r.InputSHA256, &r.FinalInputSHA256, &r.Decision, &r.PolicyDigest,
		&r.DecidedBy, &r.Outcome, &r.Ran)
	cut(maxText, &r.Workspace, &r.Session, &r.Agent, &r.Tool, &r.Reason)
	if f := r.Foreign; f != nil {
		cut(maxText, &f.Like, &f.Dir)
	}
	if a := r.Approval; a != nil {
		cut(maxName, &a.Answer, &a.By, &a.User)
	}
	for _, input := range []*json.RawMessage{&r.Input, &r.FinalInput, &r.Defaults, &r.Action} {
		*input = boundInput(*input)
	}
	for _, names := range []*[]string{&r.Marks, &r.Rules} {
		*names = (*names)[:min(len(*names), maxNames)]
		for i := range *names {
			cut(maxName, &(*names)[i])
		}
	}
	r.boundSteps()
}

func (r *Record) boundSteps() {
	r.Steps = r.Steps[max(len(r.Steps)-maxNames, 0):] // the last are those that decided
	rewrites, reasons := 0, 0
	for i := len(r.Steps) - 1; i >= 0; i-- {
		s := &r.Steps[i]
		cut(maxName, &s.By, &s.Event, &s.Decision)
		if cut(maxText, &s.Reason); reasons > maxReasons {
			s.Reason = ""
		}
		if s.Input = boundInput(s.Input); len(s.Input) > 0 {
			if rewrites++; rewrites > maxRewrites {
				s.Input = json.RawMessage(`"…"`) // as one that was too long to keep
			}
		}
		reasons += len(s.Reason)
	}
}

// cut leaves alone a text that the writer has already cut.
func cut(limit int, texts ...*string) {
	for _, text := range texts {
		if len(*text) > limit+len("…") {
			*text = strings.ToValidUTF8((*text)[:limit], "") + "…"
		}
	}
}

func boundInput(input json.RawMessage) json.RawMessage {
	if len(input) == 0 || len(input) <= maxInput && utf8.Valid(input) && (input[0] == '"' || rawjson.IsObject(input) && shallow(input)) {
		return input
	}
	return rawjson.Must(clipText(string(input[:min(len(input), maxText+1)])))
}
