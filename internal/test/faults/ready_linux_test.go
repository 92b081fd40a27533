package faults

import (
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestAServerIsNotReadyOnAFullDisk(t *testing.T) {
	inNthWorld(t, nthGuarded, func(w *nthWorld) {
		w.withMarkingModel(t)
		s := w.serve(t)
		s.expect(200, "GET", "/readyz", "")
		session := fullSessions + "/" + jsonField(s.expect(201, "POST", fullSessions, "{}"), "session_id")
		w.fill(t)
		testkit.Eventually(t, "it is not ready", func() bool {
			status, _ := s.ask("GET", "/readyz", "")
			return status == 503
		})
		testkit.Contains(t, s.expect(503, "GET", "/readyz", ""), "disk is full")
		testkit.Contains(t, s.expect(503, "POST", fullSessions, "{}"), "disk is full")
		testkit.Contains(t, s.expect(503, "POST", session+"/messages", `{"text": "go"}`), "disk is full")
		w.disk.Mend(t)
		s.expect(200, "GET", "/readyz", "")
	})
}
