package host_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
)

func configs(own, global string) string {
	return fmt.Sprintf("-- .basis/config.yaml --\n{schema: 1, %s}\n-- ../config/config.yaml --\n{schema: 1, %s}\n", own, global)
}

func TestLoadConfig(t *testing.T) {
	dir := testkit.Dir(t, configs("provider: p, model: own", "model: global, effort: low, base_url: u"))
	global := filepath.Join(dir, "../config")
	for workspace, want := range map[string]model.Config{
		dir: {Provider: "p", Model: "own", Effort: "low", BaseURL: "u", Unvouched: true},
		"":  {Model: "global", Effort: "low", BaseURL: "u"},
	} {
		if got, err := host.LoadConfig(workspace, global); got != want || err != nil {
			t.Errorf("for %q: got %+v, %v", workspace, got, err)
		}
	}
	testkit.Write(t, dir, configs("base_url: u", "context_window: 128"))
	_, err := host.LoadConfig(dir, global)
	if broken, ok := errors.AsType[*host.ConfigError](err); !ok || len(broken.Problems) != 2 {
		t.Errorf("got %v", err)
	}
}

func TestAContextWindowGoesWithItsModel(t *testing.T) {
	for _, c := range []struct {
		own, global string
		chosen      model.Selector
		want        int
	}{
		{own: "context_window: 9000", want: 9000},
		{global: "model: old, context_window: 9000", want: 9000},
		{own: "model: old", global: "context_window: 9000", want: 9000},
		{own: "model: old", global: "model: new, context_window: 9000", want: 7},
		{own: "model: new, context_window: 9000", chosen: model.ID("old"), want: 7},
	} {
		b, _ := withModel(t, configs(c.own, c.global))
		b.Builder = b.Builder.WithModel(c.chosen)
		if got := b.Open().Model().ContextWindow; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAnEmptyWorkspaceHasNoSystemPromptUnlessMemoryIsAskedFor(t *testing.T) {
	b, m := withModel(t, "")
	if sent, _ := ask(t, b.Open().Workspace, m, "hi"); sent.System != "" {
		t.Errorf("the prompt is:\n%s", sent.System)
	}
	b.Builder = b.Builder.WithMemory(host.Lookup{Folders: []string{"notes"}})
	sent, _ := ask(t, b.Open().Workspace, m, "hi")
	testkit.Contains(t, sent.System, b.Dir+"/notes/NAME.md")
}
