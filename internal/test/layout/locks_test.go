package layout

import (
	"encoding/json"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// npm locks an optional package that it cannot fetch with no version. `npm ci` then fails from the day that it can be fetched.
func TestEveryLockedPackageHasAVersion(t *testing.T) {
	for _, dir := range []string{"../bench", "../interop", "../interop/agents", "../../../scripts/lint"} {
		var lock struct {
			Packages map[string]struct{ Version string }
		}
		testkit.Must(t, json.Unmarshal([]byte(testkit.Read(dir, "package-lock.json")), &lock))
		for name, p := range lock.Packages {
			if name != "" && p.Version == "" {
				t.Errorf(`%s: %s has no version: write in its "version", "os" and "cpu"`, dir, name)
			}
		}
	}
}
