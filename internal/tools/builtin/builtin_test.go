package builtin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type object = map[string]any

func named(name string) tool.Tool {
	return Tools()[slices.IndexFunc(Tools(), func(t tool.Tool) bool { return t.Spec().Name == name })]
}

// admit checks an input as the host does. A string is JSON already.
func admit(name string, input any) (tool.Plan, error) {
	raw, isJSON := input.(string)
	if !isJSON {
		raw = string(rawjson.Must(input))
	}
	schema, schemaErr := tool.CompileSchema(named(name).Spec().InputSchema)
	in, err := tool.ParseInput([]byte(raw))
	if err = errors.Join(schemaErr, err); err == nil {
		err = schema.Validate(in)
	}
	if err != nil {
		return tool.Plan{}, err
	}
	return named(name).(tool.Planner).Plan(in)
}

func call(ctx context.Context, dir, name string, input any) (tool.Result, error) {
	plan, err := admit(name, input)
	if err != nil {
		return tool.Result{}, err
	}
	return named(name).Call(ctx, tool.Call{Workspace: dir, Input: plan.Input.JSON()})
}

// succeed returns the text of a call that must work.
func succeed(t *testing.T, dir, name string, input any) string {
	t.Helper()
	result, err := call(t.Context(), dir, name, input)
	if err != nil || result.IsError {
		t.Fatalf("%s %.200v: %v %s", name, input, err, result.Text())
	}
	return result.Text()
}

// refuse checks that a call fails with these words.
func refuse(t *testing.T, dir, name string, input any, words ...string) {
	t.Helper()
	result, err := call(t.Context(), dir, name, input)
	if err == nil {
		t.Errorf("%s %.200v gave %.200q, want an error", name, input, result.Text())
		return
	}
	testkit.Contains(t, err.Error(), words...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(tool.Plan{}, "Input")); diff != "" {
		t.Errorf("-want +got:\n%.2000s", diff)
	}
}

var must = testkit.Must

// holding returns a workspace whose one file, f, has exactly these bytes.
func holding(t *testing.T, content string) string {
	t.Helper()
	dir := testkit.Dir(t, "")
	must(t, os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o644))
	return dir
}

// link makes symbolic links in dir, each from a name to its target.
func link(t *testing.T, dir string, links map[string]string) {
	t.Helper()
	for name, target := range links {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
}

func entries(t *testing.T, dir string) (names []string) {
	t.Helper()
	found, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names
}

func TestSideEffects(t *testing.T) {
	got := map[string]tool.SideEffect{}
	for _, b := range Tools() {
		got[b.Spec().Name] = b.Spec().SideEffect
	}
	equal(t, got, map[string]tool.SideEffect{
		"list_files": tool.ReadOnly, "read_file": tool.ReadOnly, "search": tool.ReadOnly,
		"write_file": tool.Process, "edit_file": tool.Process, "execute": tool.Process,
	})
}

func TestPlans(t *testing.T) {
	for _, c := range []struct {
		tool, input string
		want        tool.Plan
	}{
		{"list_files", `{}`, tool.Plan{Reads: []string{"."}, Searches: true}},
		{"list_files", `{"path":""}`, tool.Plan{Reads: []string{"."}, Searches: true}},
		{"search", `{"pattern":"x","root":"src/"}`, tool.Plan{Reads: []string{"src/"}, Searches: true}},
		{"read_file", `{"path":"a/../b"}`, tool.Plan{Reads: []string{"a/../b"}}},
		{"write_file", `{"path":"/a","content":""}`, tool.Plan{Writes: []string{"/a"}}},
		{"edit_file", `{"path":"a","old":"x","new":"y"}`, tool.Plan{Reads: []string{"a"}, Writes: []string{"a"}}},
		{"execute", `{"argv":["git","status"]}`, tool.Plan{Command: []string{"git", "status"}}},
	} {
		plan, err := admit(c.tool, c.input)
		must(t, err)
		equal(t, plan, c.want)
		equal(t, string(plan.Input.JSON()), c.input)
	}
}

func TestInvalidInputIsRefusedBeforeTheHooks(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"list_files", `{"PATH":"x"}`, "unknown property 'PATH'"},
		{"list_files", `{"depth":1.5}`, "depth"},
		{"search", `{"pattern":"x","Root":"x"}`, "unknown property 'Root'"},
		{"search", `{"pattern":"a("}`, "missing closing )"},
		{"read_file", `{"path":"a","Path":"b"}`, "unknown property 'Path'"},
		{"read_file", `{"path":"a","start":0}`, "start"},
		{"read_file", `{"path":"a","start":9,"end":3}`, "end: 3 is before start, 9"},
		{"write_file", `{"path":"a","content":"","Path":"b"}`, "unknown property 'Path'"},
		{"edit_file", `{"path":"a","old":"x","new":"y","Path":"b"}`, "unknown property 'Path'"},
		{"edit_file", `{"path":"a","old":"","new":"y"}`, "old"},
		{"edit_file", `{"path":"a","old":"x","new":"x"}`, "nothing would change"},
		{"execute", `{"argv":["true"],"ARGV":["false"]}`, "unknown property 'ARGV'"},
		{"execute", `{"argv":[]}`, "argv"},
		{"execute", `{"argv":[""]}`, "must name a program"},
		{"execute", `{"argv":["echo","\u0000"]}`, "NUL"},
	} {
		if _, err := admit(c.tool, c.input); err == nil {
			t.Errorf("%s took %s", c.tool, c.input)
		} else {
			testkit.Contains(t, err.Error(), c.want)
		}
	}
}

func TestACancelledCallChangesNothing(t *testing.T) {
	dir := holding(t, "old")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, input := range map[string]string{
		"list_files": `{}`,
		"search":     `{"pattern":"old"}`,
		"read_file":  `{"path":"f"}`,
		"write_file": `{"path":"f","content":"new"}`,
		"edit_file":  `{"path":"f","old":"old","new":"new"}`,
		"execute":    `{"argv":["rm","f"]}`,
	} {
		if _, err := call(ctx, dir, name, input); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
	equal(t, testkit.Read(dir, "f"), "old")
	equal(t, entries(t, dir), []string{"f"})
}
