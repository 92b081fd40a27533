package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestADamagedLockIsNotTheLastGoodOne(t *testing.T) {
	config := testkit.Dir(t, "")
	runtime := host.NewRuntimeBuilder().WithConfigDir(config).WithLastGoodHooks()
	problems := func() []host.Problem {
		report, err := host.NewWorkspaceBuilder(t.TempDir()).WithRuntimeBuilder(runtime).Inspect()
		testkit.Must(t, err)
		return report.Errors
	}
	for want, list := range []string{"{}", "{kit: {git: kit, commit: short}}"} {
		testkit.Write(t, config, "-- packages.lock --\n{schema: 1, packages: "+list+"}")
		if got := problems(); len(got) != want {
			t.Fatalf("for %s, got %v", list, got)
		}
	}
	testkit.Must(t, os.Remove(filepath.Join(config, "packages.lock")))
	if got := problems(); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}
