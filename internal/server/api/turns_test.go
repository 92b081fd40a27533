package api

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/basisd/basisd/internal/server/tenancy"
)

func TestFreeRequestsWaitOnlyForTheirOwnKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, finish := newLimits(), make(chan struct{})
		var entered atomic.Int64
		send := func(ctx context.Context, count int, tenant, path string, body io.Reader) {
			for range count {
				go func() {
					r := &request{
						Request: httptest.NewRequest(http.MethodPost, path, body), ctx: ctx,
						w: newResponse(httptest.NewRecorder()), caller: tenancy.Caller{Tenant: tenant},
					}
					if release, err := l.enter(r, route{path: path, cost: Free}); err == nil {
						defer release()
						entered.Add(1)
						<-finish
					}
				}()
			}
		}
		expect := func(want int64, when string) {
			t.Helper()
			if synctest.Wait(); entered.Swap(0) != want {
				t.Errorf("%s, %d should have entered", when, want)
			}
		}
		send(t.Context(), 3*freeRequests, "flood", "/token", nil)
		expect(freeRequests, "in a flood")

		stalled, upload := io.Pipe()
		send(t.Context(), freeRequests, "flood", "/cancel", stalled)
		expect(0, "with their bodies on the way")
		send(t.Context(), 1, "flood", "/cancel", nil)
		send(t.Context(), 1, "other", "/token", nil)
		expect(2, "on another route and from another tenant")

		impatient, giveUp := context.WithCancel(t.Context())
		send(impatient, 1, "flood", "/token", nil)
		giveUp()
		expect(0, "after giving up")

		close(finish)
		_ = upload.Close()
		expect(3*freeRequests, "in the end")
		if len(l.queues) > 0 {
			t.Errorf("%d queues are left", len(l.queues))
		}
	})
}
