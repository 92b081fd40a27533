package tenancy

import (
	"time"

	"github.com/basisd/basisd/internal/server/records"
)

// clearAbandoned removes the questions of processes that died while they waited. Their calls are in the audit log already.
func (s *Service) clearAbandoned() {
	for wait := records.ProofOfLife; ; wait = time.Minute {
		select {
		case <-s.life.Done():
			return
		case <-time.After(wait):
			_ = s.records.ClearAbandoned(s.life) // or else next time
		}
	}
}
