package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestABrokenFileIsNotTheLastGoodOne(t *testing.T) {
	config := testkit.Dir(t, "")
	runtime := host.NewRuntimeBuilder().WithConfigDir(config).WithLastGoodHooks()
	inspect := func() host.Report {
		report, err := host.NewWorkspaceBuilder(t.TempDir()).WithRuntimeBuilder(runtime).Inspect()
		testkit.Must(t, err)
		return report
	}
	for _, rule := range []string{"true", "no such"} {
		testkit.Write(t, config, "-- hooks.yaml --\n{schema: 1, hooks: [{name: rule, when: '"+rule+"'}]}")
		inspect()
	}
	testkit.Must(t, os.Remove(filepath.Join(config, "hooks.yaml")))
	if report := inspect(); report.Hooks != 1 || len(report.Errors) > 0 {
		t.Errorf("got %d hooks, and the errors %v", report.Hooks, report.Errors)
	}
}
