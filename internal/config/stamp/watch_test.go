package stamp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReloadWaitsForQuietAndIsRetriedEverMoreRarely(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute)
		defer stop()
		seen, start := Take(path), time.Now()
		go func() {
			for size := range 30 { // for three seconds
				_ = os.WriteFile(path, make([]byte, size), 0o600)
				time.Sleep(101 * time.Millisecond)
			}
		}()
		var seconds []int
		Watcher{Seen: func() []Set { return []Set{seen} }, Reload: func(func() bool) error {
			if seen, seconds = seen.Again(), append(seconds, int(time.Since(start).Seconds())); len(seconds) < 4 {
				return errors.New("not yet")
			}
			return nil
		}}.Run(ctx)
		if want := []int{3, 5, 10, 18}; !slices.Equal(seconds, want) {
			t.Errorf("it reloaded after %v seconds, not %v", seconds, want)
		}
	})
}
