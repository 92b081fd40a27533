package backup

import (
	"bytes"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
)

func TestALogBackedUpWhileItIsWrittenStillVerifies(t *testing.T) {
	dir, restored := newData(t), t.TempDir()
	call := func(w *audit.Writer) error { return w.Begin(audit.Call{ID: "id", Time: time.Now(), Decision: "deny"}) }
	w, stop, stopped := audit.NewWriter(audit.Dir(dir), 0), make(chan struct{}), make(chan error)
	defer w.Close()
	must(t, call(w))
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			case <-time.After(100 * time.Microsecond):
				_ = call(w)
			}
		}
	}()
	archive, _ := create(t, dir)
	close(stop)
	<-stopped

	_, err := Restore(t.Context(), restored, bytes.NewReader(archive))
	must(t, err)
	w = audit.NewWriter(audit.Dir(restored), 0)
	defer w.Close()
	for range 2 {
		v, err := audit.Verify(t.Context(), audit.Dir(restored), time.Time{})
		if must(t, err, call(w)); len(v.Breaks) > 0 || v.Chained == 0 {
			t.Errorf("%+v", v)
		}
	}
}
