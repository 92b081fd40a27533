package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"sync"
)

// sign needs no state, so any server can check what another one signed.
func sign(api, reasoning string) string {
	sum := sha256.Sum256([]byte(api + reasoning))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// signedCalls holds the reasoning of each reply, by its API, model and first call.
// That is how a server knows that a signature was lost, and not just never given.
type signedCalls struct{ reasoning sync.Map }

func (s *signedCalls) remember(api, model string, calls []Call, reasoning string) {
	for _, c := range calls { // a script may use an id again
		s.reasoning.Delete([3]string{api, model, c.ID})
	}
	if len(calls) > 0 && reasoning != "" {
		s.reasoning.Store([3]string{api, model, calls[0].ID}, reasoning)
	}
}

// owed returns the reasoning that must come back with a call, if any.
func (s *signedCalls) owed(api, model, callID string) string {
	stored, _ := s.reasoning.Load([3]string{api, model, callID})
	reasoning, _ := stored.(string)
	return reasoning
}
