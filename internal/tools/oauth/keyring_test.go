//go:build !darwin

package oauth_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func TestAKeyringThatStallsHangsNothing(t *testing.T) {
	socket := filepath.Join(os.Getenv("HOME"), "bus")
	bus, err := net.Listen("unix", socket) // which takes connections, and says nothing
	must(t, err)
	defer bus.Close()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+socket)
	oauth.ImpatientWithKeyring(t)

	b := newSite(t).bed("")
	kept, err := b.server().Login(t.Context(), b.user())
	must(t, err)
	testkit.Contains(t, fmt.Sprint(kept.NoKeyring), "does not answer")
	b.Open().Want(host.OK, "mcp__s__read", "")

	must(t, os.WriteFile(kept.File, []byte(`{"v": 1, "id": "earlier", "sealed": "AAAA"}`), 0o600))
	b.Open()
	testkit.Contains(t, b.Logged(), "unlock that, or run `basisd servers login s --no-keyring`")
	b.Want(host.OK, "mcp__other__echo", "")
	found, unrevoked, err := b.server().Logout(t.Context())
	if must(t, err); !found || unrevoked == nil || testkit.Read(kept.File) != "" {
		t.Errorf("got %t and %v", found, unrevoked)
	}
}
