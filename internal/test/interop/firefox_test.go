//go:build interop && firefox

package interop

import "testing"

func TestTheConsoleInFirefox(t *testing.T) { visitBehindNginx(t, "firefox-esr") }
