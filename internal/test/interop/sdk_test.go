//go:build interop

package interop

import (
	"fmt"
	"testing"
)

func TestTheSDKsClientsUseAServerOfTheNewestRevision(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		u := newUser(t)
		url := u.bridge(t, "", map[string]string{"seats": nodeServer(t, "testdata/modern_server.mjs")})
		if said, err := u.command(t, "node", ours(t, "testdata/sdk_client.mjs"), era, url).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, said)
		}
	})
}

// nodeServer returns a script's entry for .mcp.json.
func nodeServer(t *testing.T, script string) string {
	return fmt.Sprintf(`{"command": "node", "args": [%q]}`, ours(t, script))
}
