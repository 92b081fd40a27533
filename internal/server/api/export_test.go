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

// SetWriteTimeout changes it for one test.
func SetWriteTimeout(t *testing.T, d time.Duration) {
	usual := writeTimeout
	t.Cleanup(func() { writeTimeout = usual })
	writeTimeout = d
}
