package plugintest_test

import (
	"fmt"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/plugins/plugintest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// witness keeps a failure to itself.
type witness struct {
	testing.TB
	failure string
}

func (w *witness) Fatalf(format string, args ...any) { w.failure = fmt.Sprintf(format, args...) }

func TestStartFailsTheTestIfThePluginDoesNotStart(t *testing.T) {
	w := &witness{TB: t}
	plugintest.Start(w, plugins.Plugin{Name: "broken", Command: []string{"false"}})
	testkit.Contains(t, w.failure, `plugin "broken" offers no tools`)
}
