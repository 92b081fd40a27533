package cli

import (
	"strings"
	"testing"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	root := new(app).rootCommand()
	for _, c := range append(root.Commands(), root) {
		if c.Short == "" || !strings.Contains(c.UsageString(), "Examples:") || !strings.Contains(c.Example, c.CommandPath()) {
			t.Errorf("%s needs a summary, and an example that uses it", c.CommandPath())
		}
	}
}
