package oauth

import (
	"testing"
	"time"
)

// Impatient shortens the wait for an issuer, for a test in which one never answers.
func Impatient(t *testing.T) { shorten(t, &web.Timeout) }

// ImpatientWithKeyring does the same for the keyring.
func ImpatientWithKeyring(t *testing.T) { shorten(t, &keyringTimeout) }

func shorten(t *testing.T, timeout *time.Duration) {
	usual := *timeout
	*timeout = 50 * time.Millisecond
	t.Cleanup(func() { *timeout = usual })
}
