package agents

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// Fate is what an agent says became of a call.
type Fate int

// The fates.
const (
	Untold Fate = iota
	RanWell
	RanAndFailed
	RefusedByUser // at the agent's prompt
)

// Fate returns what the request tells of its call. A batch tells only of those that did not run: the others had an event each.
func (r *Request) Fate() Fate {
	if r.Agent.fate != nil {
		if fate, ok := r.Agent.fate(r); ok {
			return fate
		}
	}
	switch {
	case r.Event.Phase != Succeeded && r.Event.Phase != Failed:
		return Untold
	case r.Result().IsError:
		return RanAndFailed
	}
	return RanWell
}

// failsIfItEnds is for an agent whose shell tool succeeds whatever the exit code, and adds that to the output.
func failsIfItEnds(pattern string) func(*Request) (Fate, bool) {
	return func(r *Request) (Fate, bool) {
		if r.Event.Phase != Succeeded || r.Agent.tools[r.Tool].like != execute {
			return Untold, false
		}
		text := r.Result().Text()
		return RanAndFailed, regexp.MustCompile(pattern).MatchString(text[max(0, len(text)-512):])
	}
}

// Ref is the same in every request about one call. Where the agent gives no id, it goes by the input that runs.
// That may hold a secret, and a ref is shipped, so it is hashed only with a salt that stays on this machine.
func (r *Request) Ref(input json.RawMessage, salt func() string) string {
	parts := []any{r.Agent.Name, r.Session, r.CallID}
	if r.CallID == "" {
		parts = append(parts, cmp.Or(r.Agent.tools[r.Tool].like, r.Tool))
		if salt := salt(); salt != "" {
			_, value, _ := rawjson.Parse(input) // so that the order of its keys does not count
			parts = append(parts, value, salt)
		}
	}
	return fmt.Sprintf("%.10x", sha256.Sum256(rawjson.Must(parts)))
}
