package tenancy

import (
	"os"
	"path/filepath"
	"time"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/internal/server/records"
	"github.com/basisd/basisd/internal/store/audit"
)

// recordAbandoned gives a record to each call whose process died while it waited for approval.
func (s *Service) recordAbandoned() {
	for wait := records.ProofOfLife; ; wait = time.Minute {
		select {
		case <-s.life.Done():
			return
		case <-time.After(wait):
		}
		abandoned, _ := s.records.TakeAbandoned(s.life) // or else next time
		for _, q := range abandoned {
			if err := s.recordNeverRan(q); err != nil {
				s.Log.Error("a call that never ran is missing from the audit log", "id", q.ID, "error", err)
			}
		}
	}
}

func (s *Service) recordNeverRan(q records.Abandoned) error {
	call := audit.Call{
		ID: q.ID, Time: q.Asked, Session: q.Session, Tool: q.Tool, Input: q.Input, Decision: string(hooks.Deny),
		Ending: audit.Ending{
			DecidedBy: q.Hook, Outcome: audit.Interrupted, Steps: []audit.Step{},
			Reason: "it never ran: the server stopped while it waited for approval",
		},
	}
	dir := s.DataDir // of a call in the Home
	if q.Session != "" {
		n := Session{Session: records.Session{ID: q.Session, Tenant: q.Tenant}, service: s}
		if _, err := os.Stat(n.Dir()); err != nil {
			return nil // what was deleted stays deleted
		}
		call.Workspace, call.Tenant, dir = n.Dir(), q.Tenant, filepath.Join(Dir(s.DataDir, q.Tenant), s.auditPath)
	}
	log := audit.NewWriter(audit.Dir(dir), 0)
	defer log.Close()
	return log.Begin(call)
}
