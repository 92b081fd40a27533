package api

import (
	"testing"
	"time"
)

func init() { recheck = 100 * time.Millisecond }

// Routes returns the route table, as "METHOD /path".
func Routes() (all []string) {
	for _, r := range routes {
		all = append(all, r.method+" /v1"+r.path)
	}
	return all
}

// SetWriteTimeout changes it for the requests that begin from now on.
func SetWriteTimeout(d time.Duration) (was time.Duration) {
	was, writeTimeout = writeTimeout, d
	return was
}

// SetTenantBytes changes it for one test, which must not have started a server yet.
func SetTenantBytes(t *testing.T, n int64) {
	was := tenantBytes
	tenantBytes = n
	t.Cleanup(func() { tenantBytes = was })
}
