package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/plugins"
	"github.com/basisd/basisd/tool"
)

func TestAMissingRuntimeIsAnError(t *testing.T) {
	b := hosttest.New(t, "")
	for _, missing := range []*host.Runtime{nil, {}} {
		_, err := b.Builder.WithRuntime(missing).Open(t.Context())
		testkit.Contains(t, fmt.Sprint(err), "no runtime")
	}
	b.Builder = b.Builder.WithRuntime(nil).WithRuntimeBuilder(b.Runtime)
	b.Open()
}

type countsCloses struct {
	tool.Tool
	closes int
}

func (c *countsCloses) Close() error {
	c.closes++
	return nil
}

func TestAToolClosesWithTheLastThatHasIt(t *testing.T) {
	b := hosttest.New(t, "")
	global, own := &countsCloses{Tool: says("global", "")}, &countsCloses{Tool: says("own", "")}
	want := func(closes string) {
		t.Helper()
		if got := fmt.Sprint(global.closes, own.closes); got != closes {
			t.Fatalf("they were closed %s times, want %s", got, closes)
		}
	}
	recipe := b.Runtime.WithTool(global)
	b.Builder = b.Builder.WithRuntimeBuilder(recipe).WithTool(own)
	if _, err := b.Builder.WithBundle("absent").Open(t.Context()); err == nil {
		t.Fatal("it opened")
	}
	_, err := b.Builder.Inspect()
	first := b.Open().Workspace
	second, runtime := b.Open().Workspace, build(t, recipe)
	testkit.Must(t, err, first.Close(), first.Close())
	want("0 0")
	testkit.Must(t, second.Close())
	want("0 1")
	testkit.Must(t, runtime.Close(), runtime.Close())
	want("1 1")
}

func TestABuilderKeepsWhatItWasGiven(t *testing.T) {
	b := hosttest.New(t, "")
	greet := declared.Tool{
		Name: "greet", Description: "d", Command: declared.Words("printenv", "WORD"), Env: map[string]string{"WORD": "kept"},
	}
	plugin := plugins.Plugin{Name: "p", Command: testkit.Command("testplugin"), Config: []byte(`{"any":1}`)}
	hook := hooks.Hook{Name: "rule", Tools: []string{"pid"}, When: "true", Reason: "no"}
	interceptor := hooks.Interceptor{Name: "go", Tools: []string{"env"}, Func: func(context.Context, hooks.Request) (hooks.Answer, error) {
		return hooks.Answer{Decision: hooks.Deny}, nil
	}}
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithInterceptor(interceptor)).WithTools(greet).WithPlugins(plugin).WithHooks(hook)
	greet.Command[0].Words[0], greet.Env["WORD"], plugin.Config[7], hook.Tools[0], interceptor.Tools[0] = "false", "lost", '2', "x", "x"
	b.Open().Want(host.OK, "greet", "", "kept")
	b.Want(host.OK, "config", "", "1")
	b.Want(host.Denied, "pid", "")
	b.Want(host.Denied, "env", "")
}

func TestAStrictStartFailsForWhatDoesNotStart(t *testing.T) {
	b := hosttest.New(t, "")
	strict := b.Builder.WithLazyStart().WithStrictStart()
	_, err := strict.WithPlugins(plugins.Plugin{Name: "p", Command: []string{"./absent"}}).
		WithMCP(host.MCPServer{Name: "s", Command: []string{"./absent"}}).Open(t.Context())
	if failed, ok := errors.AsType[*host.StartError](err); !ok || failed.Name != "p" {
		t.Errorf("got %v", err)
	}
	testkit.Contains(t, fmt.Sprint(err), `plugin "p" did not start`, `server "s" did not start`, "absent")

	b.Builder = strict.WithPlugins(plugins.Plugin{Name: "p", Command: testkit.Command("testplugin")})
	b.Open().Want(host.OK, "echo", "")
}

func TestAStrictStartWaitsForASlowPluginsNames(t *testing.T) {
	t.Parallel()
	slow := append([]string{"sh", "-c", `sleep 5.5; exec "$@"`, "sh"}, testkit.Command("testplugin")...)
	_, err := hosttest.New(t, "").Builder.WithStrictStart().WithTool(says("echo", "")).
		WithPlugins(plugins.Plugin{Name: "p", Command: slow}).Open(t.Context())
	if _, ok := errors.AsType[*audience.ConflictError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestABundlesUndeclaredProgramsAreNoticed(t *testing.T) {
	const dir = "-- .basis/bundles/linter/"
	b := hosttest.New(t, dir+"agent.yaml --\ndescription: d\n"+dir+"prompt.md --\nLint.\n"+dir+"tools/lint.py --\n")
	report, err := b.Builder.Inspect()
	testkit.Contains(t, fmt.Sprint(report.Warnings, err), "linter/tools: ", "add a tools.json", "./tools/lint.py")

	_, example, _ := strings.Cut(report.Warnings[0].Message, "such as ")
	testkit.Write(t, b.Dir, dir+"tools.json --\n"+example)
	if report, _ = b.Builder.Inspect(); len(report.Errors) > 0 || strings.Contains(fmt.Sprint(report.Warnings), "add a tools.json") {
		t.Errorf("with the manifest that it suggests: %+v", report)
	}
}
