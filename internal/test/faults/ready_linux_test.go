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
		w.fill(t)
		testkit.Eventually(t, "it is not ready", func() bool {
			status, _ := s.ask("GET", "/readyz", "")
			return status == 503
		})
		w.disk.Mend(t)
		s.expect(200, "GET", "/readyz", "")
	})
}
