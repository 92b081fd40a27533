package host_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/agent"
	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/roster"
)

type builder = host.WorkspaceBuilder

// withModel returns a bed whose runtime has a provider that answers "ok".
func withModel(t *testing.T, archive string) (*hosttest.Bed, *hosttest.Model) {
	b, m := hosttest.New(t, archive), hosttest.Replying("ok", "ok", "ok", "ok")
	m.Known = []model.Info{{ID: "old", ContextWindow: 7}, {ID: "new", Created: time.Now()}, {ID: "older"}}
	b.Runtime = b.Runtime.WithProvider(m)
	b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime)
	return b, m
}

// ask makes a run, and returns what the model was sent and what the run started with.
func ask(t *testing.T, w *host.Workspace, m *hosttest.Model, prompt string) (model.Request, agent.Header) {
	t.Helper()
	var header agent.Header
	s, err := w.Prepare(host.RunOptions{})
	if err == nil {
		_, err = s.Send(t.Context(), prompt, func(e agent.Event) {
			if e.Header != nil {
				header = *e.Header
			}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Requests()[len(m.Requests())-1], header
}

func TestWhoChoosesTheModel(t *testing.T) {
	const own = "-- .basis/config.yaml --\n{schema: 1, model: own}\n"
	const global = "-- ../config/config.json --\n{\"schema\": 1, \"model\": \"global\", \"effort\": \"high\"}\n"
	resolved := model.Info{ID: "exact", Provider: "test", ContextWindow: 123}
	for _, c := range []struct {
		files   string
		runtime model.Selector
		with    func(builder) builder
		want    string
	}{
		{want: "fallback 0 low"},
		{files: global, want: "global 0 high"},
		{files: own + global, want: "own 0 high"},
		{files: "-- .basis/config.yaml --\n{schema: 1, provider: another, model: theirs}", want: "fallback 0 low"},
		{files: own, runtime: model.ID("old"), want: "old 7 low"},
		{files: own, runtime: model.ID("old"), with: func(b builder) builder { return b.WithModel(model.Newest()) }, want: "new 0 low"},
		{files: own + global, with: func(b builder) builder { return b.WithConfig(model.Config{}) }, want: "fallback 0 low"},
		{files: own, with: func(b builder) builder { return b.WithConfig(model.Config{Model: "given"}).WithoutDiscovery() },
			want: "given 0 low"},
		{runtime: model.ID("old"), with: func(b builder) builder { return b.WithConfig(model.Config{Model: "given"}) }, want: "old 7 low"},
		{with: func(b builder) builder { return b.WithModel(model.ID("old")).WithResolvedModel(resolved) }, want: "exact 123 low"},
		{with: func(b builder) builder { return b.WithResolvedModel(resolved).WithModel(model.ID("old")) }, want: "old 7 low"},
	} {
		b, m := withModel(t, c.files)
		b.Builder = b.Builder.WithRuntimeBuilder(b.Runtime.WithModel(c.runtime).WithConfig(model.Config{Model: "fallback", Effort: "low"}))
		if c.with != nil {
			b.Builder = c.with(b.Builder)
		}
		sent, header := ask(t, b.Open().Workspace, m, "hi")
		if got := fmt.Sprint(sent.Model.ID, " ", sent.Model.ContextWindow, " ", sent.Effort); got != c.want ||
			header.Model != sent.Model.ID || b.Model() != sent.Model {
			t.Errorf("the model is %q, reported as %q; want %q", got, header.Model, c.want)
		}
		if listed := m.Listings() > 0; listed == (sent.Model == resolved) {
			t.Errorf("%s: listed is %t", c.want, listed)
		}
	}
}

func TestAnotherProvidersModelIsRefusedBeforeAnyActivity(t *testing.T) {
	b, m := withModel(t, "-- .basis/plugins.yaml --\n{schema: 1, plugins: {p: {command: [touch, started]}}}")
	_, err := b.Builder.WithResolvedModel(model.Info{ID: "x", Provider: "another"}).Open(t.Context())
	_, started := os.Stat(filepath.Join(b.Dir, "started"))
	if _, ok := errors.AsType[*host.ProviderMismatchError](err); !ok || m.Listings() > 0 || started == nil {
		t.Errorf("got %v, after %d listings; the plugin's mark: %v", err, m.Listings(), started)
	}
}

func TestABrokenConfigFailsTheOpen(t *testing.T) {
	b := hosttest.New(t, "-- .basis/config.yaml --\nschema: 1\nbase_url: http://elsewhere.example\neffort: huge\nmodell: x\n")
	_, err := b.Builder.Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), "config.yaml:2: ", "may not say where a key is sent",
		"config.yaml:3: ", "not an effort", `did you mean "model"`)
}

func TestFreshOnly(t *testing.T) {
	b, _ := withModel(t, "")
	b.Builder = b.Builder.FreshOnly()
	s, err := b.Open().Prepare(host.RunOptions{})
	for i := 0; i < 2 && err == nil; i++ {
		_, err = s.Send(t.Context(), "hi", nil)
	}
	if _, again := b.Prepare(host.RunOptions{}); err != nil || !errors.Is(again, host.ErrSpent) {
		t.Errorf("two turns gave %v, and a second conversation %v", err, again)
	}
	_, err = b.Open().Resume(t.Context(), "none", host.RunOptions{})
	if _, again := b.Prepare(host.RunOptions{}); !errors.Is(err, agent.ErrNoStore) || !errors.Is(again, host.ErrSpent) {
		t.Errorf("a failed attempt gave %v, and the next %v", err, again)
	}
	shared, _ := b.Runtime.Build()
	defer shared.Close()
	if _, err := b.Builder.WithRuntime(shared).Open(t.Context()); !errors.Is(err, host.ErrSharedRuntime) {
		t.Errorf("on a shared runtime: %v", err)
	}
	if _, err := hosttest.Open(t, "").Prepare(host.RunOptions{}); !errors.Is(err, host.ErrNoProvider) {
		t.Errorf("with no provider: %v", err)
	}
}

const guided = `
-- ../config/AGENTS.md --
@global
-- ../CLAUDE.md --
@outer
-- AGENTS.md --
@root
-- CLAUDE.md --
@passed-over
-- extra/NOTES.md --
@notes
-- .basis/skills/own/SKILL.md --
---
name: own
description: "@skill"
---
The skill's body.
-- ../config/skills/far/SKILL.md --
---
name: far
description: "@far"
---
See the file beside this.
-- ../config/skills/far/beside.txt --
beside
-- ../config/memory/fact.md --
---
name: fact
description: "@memory"
---
The fact.
-- .basis/templates/git/commit.md --
Commit $1.
`

func TestWhatEntersTheSystemPrompt(t *testing.T) {
	nowhere, extra := host.Lookup{Only: true}, host.Lookup{Folders: []string{"extra"}}
	const all = "@global @outer @root @far @skill @memory"
	for i, c := range []struct {
		with func(builder) builder
		want string
	}{
		{func(b builder) builder { return b }, all},
		{func(b builder) builder { return b.WithToolRoster(roster.Only("search")) }, all},
		{func(b builder) builder {
			return b.WithSystemPrompt(host.Replace("@lost")).WithSystemPrompt(host.Append("@host"))
		}, all + " @host"},
		{func(b builder) builder {
			return b.WithSystemPrompt(host.Append("@lost")).WithSystemPrompt(host.Replace("@host"))
		}, "@host"},
		{func(b builder) builder {
			return b.WithContext(extra, "AGENTS.md", "NOTES.md").WithSkills(nowhere).WithMemory(nowhere)
		}, "@global @root @notes"},
		{func(b builder) builder {
			return b.WithoutDiscovery().WithContext(extra, "NOTES.md").WithSkills(host.Lookup{Folders: []string{".basis/skills"}}).
				WithSystemPrompt(host.Append("@host"))
		}, "@host"},
	} {
		b, m := withModel(t, guided)
		b.Builder = c.with(b.Builder)
		sent, _ := ask(t, b.Open().Workspace, m, "hi")
		var marks []string
		for word := range strings.FieldsSeq(sent.System) {
			if strings.HasPrefix(word, "@") {
				marks = append(marks, word)
			}
		}
		if got := strings.Join(marks, " "); got != c.want || c.want == "@host" && sent.System != c.want {
			t.Errorf("case %d has %q, want %q:\n%s", i, got, c.want, sent.System)
		}
	}
}

func TestARunReadsNoFileOfItsOwn(t *testing.T) {
	b, m := withModel(t, guided)
	before, header := ask(t, b.Open().Workspace, m, "/git:commit all")
	testkit.Contains(t, fmt.Sprint(header.Workspace, header.ContextFiles, header.Skills, header.Tools),
		b.Dir, b.Dir+"/AGENTS.md]", "[far own]", "load_skill")
	if err := errors.Join(os.RemoveAll(b.Dir+"/.basis"), os.Remove(b.Dir+"/AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	after, _ := ask(t, b.Workspace, m, "/git:commit all")
	if after.System != before.System || after.Messages[0].Text != "Commit all." || m.Listings() != 1 {
		t.Errorf("after %d listings, the second run was sent %q under:\n%s", m.Listings(), after.Messages[0].Text, after.System)
	}
	if err := b.Reload(t.Context()); err != nil || len(b.Prompts()) != 1 {
		t.Errorf("a reload gave %v, and left %v", err, b.Prompts())
	}
}

func TestWithTemplates(t *testing.T) {
	b := hosttest.New(t, guided+"-- mine/review.md --\nReview.\n")
	b.Builder = b.Builder.WithSkills(host.Lookup{Only: true}).WithTemplates(host.Lookup{Folders: []string{"mine"}, Only: true})
	if got := b.Open().Prompts(); len(got) != 1 || got[0].Render("it") != "Review.\n\nit" {
		t.Errorf("the prompts are %v", got)
	}
	b.Want(host.Unknown, "load_skill", `{"name": "own"}`)
}

func TestThePromptNamesNoToolThatTheBundleLacks(t *testing.T) {
	b, m := withModel(t, guided+`-- .basis/bundles/reader/agent.yaml --
{name: reader, description: Reads., runtime: {tools: [read_file]}}
-- .basis/bundles/reader/prompt.md --
Read.
`)
	b.Builder = b.Builder.WithBundle("reader")
	sent, _ := ask(t, b.Open().Workspace, m, "hi")
	testkit.Contains(t, sent.System, "Follow these instructions", "Memories are notes")
	if strings.Contains(sent.System, "write_file") || strings.Contains(sent.System, "load_skill") {
		t.Errorf("the prompt is:\n%s", sent.System)
	}
}

func TestFileToolsReachMemoryAndSkillsAndNoFurther(t *testing.T) {
	b, m := withModel(t, guided)
	sent, _ := ask(t, b.Open().Workspace, m, "hi")
	_, rest, _ := strings.Cut(sent.System, "write_file to create ")
	memory, _, _ := strings.Cut(rest, "/NAME.md")
	config := filepath.Join(b.Dir, "../config")
	write := func(path string) string {
		return fmt.Sprintf(`{"path": %q, "content": "---\nname: n\ndescription: learnt\n---\n"}`, path)
	}
	read := func(path string) string { return fmt.Sprintf(`{"path": %q}`, path) }

	b.Want(host.OK, "write_file", write(memory+"/n.md"))
	b.Want(host.OK, "list_files", read(memory), memory+"/n.md")
	b.Want(host.OK, "read_file", read(config+"/memory/fact.md"), "The fact.")
	b.Want(host.OK, "read_file", read(config+"/skills/far/beside.txt"), "beside")
	b.Want(host.Failed, "write_file", write(config+"/memory/fact.md"), "read and not changed")
	b.Want(host.Failed, "write_file", write(config+"/skills/far/SKILL.md"), "read and not changed")
	b.Want(host.Failed, "write_file", write(memory+"/../x"), "outside")
	if err := os.Symlink(config+"/AGENTS.md", memory+"/link"); err != nil {
		t.Fatal(err)
	}
	b.Want(host.Failed, "read_file", read(memory+"/link"), "outside")

	sent, _ = ask(t, b.Open().Workspace, m, "hi")
	testkit.Contains(t, sent.System, "learnt")
	sibling := hosttest.New(t, "")
	sibling.Builder = sibling.Builder.WithRuntimeBuilder(b.Runtime)
	sibling.Open().Want(host.Failed, "read_file", read(memory+"/n.md"), "outside")
}

func TestASharedRuntimeSharesNoSkillVoiceOrPosture(t *testing.T) {
	a, m := withModel(t, "-- .agents/skills/own/SKILL.md --\n---\nname: own\ndescription: d\n---\nbody\n")
	shared, _ := a.Runtime.Build()
	defer shared.Close()
	b := hosttest.New(t, "")
	a.Builder = a.Builder.WithRuntime(shared).WithSystemPrompt(host.Replace("A")).WithShell(false).
		WithModel(model.ID("old")).WithTool(says("mine", ""))
	b.Builder = b.Builder.WithRuntime(shared).WithSystemPrompt(host.Replace("B"))
	a.Open().Want(host.OK, "load_skill", `{"name": "own"}`, "body")
	b.Open().Want(host.Unknown, "load_skill", `{"name": "own"}`)
	for w, want := range map[*hosttest.Bed]string{
		a: "A old [edit_file list_files load_skill mine read_file read_result search spawn write_file]",
		b: "B new [edit_file execute list_files read_file read_result search spawn write_file]",
	} {
		if sent, header := ask(t, w.Workspace, m, "hi"); fmt.Sprint(sent.System, " ", header.Model, " ", header.Tools) != want {
			t.Errorf("got %s %s %v, want %s", sent.System, header.Model, header.Tools, want)
		}
	}
	for _, name := range []string{"load_skill", "spawn"} {
		_, err := b.Builder.WithTool(says(name, "")).Open(t.Context())
		if _, taken := errors.AsType[*audience.ConflictError](err); !taken {
			t.Errorf("a tool called %s: %v", name, err)
		}
	}
}

func TestBuildersShowNoSecret(t *testing.T) {
	runtime := host.NewRuntimeBuilder().WithConfig(model.Config{BaseURL: "hunter2"})
	b := host.NewWorkspaceBuilder("here").WithRuntimeBuilder(runtime).
		WithMCP(host.MCPServer{Headers: map[string]string{"Authorization": "hunter2"}})
	if shown := fmt.Sprintf("%v %+[1]v %#[1]v %[1]s %v %+[2]v %#[2]v", b, &runtime); strings.Contains(shown, "hunter2") ||
		!strings.Contains(shown, "here") {
		t.Error(shown)
	}
}
