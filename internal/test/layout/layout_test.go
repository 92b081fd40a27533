package layout

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/basisd/basisd/"

// A layer may import itself and the layers below it. Patterns are written as for the go command.
var layers = []string{
	"cmd/... examples/... plugins/plugintest internal/test/... internal/process/sandbox/sandboxtest",
	"internal/front/... internal/server/... privatecopy",
	"host agent/sqlstore",
	"audience roster internal/run/... internal/tools/... internal/policy/... internal/agents/... internal/store/...",
	"agent agent/model/... declared hooks plugins plugins/sdk plugins/proto",
	"internal/process/... internal/config/...",
	"tool",
	"internal/text/... internal/tracing/... github.com/basisd/basisd",
}

// These hold through any number of imports.
var bans = []struct{ packages, mustNotNeed, because string }{
	{"audience roster", "tool internal/text/... internal/config/...", "they are plain rules over names"},
	{"declared hooks plugins", "internal/process/... internal/config/...", "they only describe, so no plumbing is promised to embedders"},
	{"internal/run/loop", "audience internal/tools/... internal/policy/...", "a run sees its workspace through a small interface"},
	{"agent/model/anthropic", "github.com/openai/openai-go/...", "an embedder pays only for the SDK in use"},
	{"agent/model/openai", "github.com/anthropics/anthropic-sdk-go/...", "an embedder pays only for the SDK in use"},
	{
		"host", "database/sql agent/model/anthropic agent/model/openai github.com/spf13/cobra go.opentelemetry.io/otel/sdk/...",
		"an embedder pays for no front end, database or model provider",
	},
	{
		"plugins/sdk plugins/proto", "tool internal/process/... internal/config/... github.com/mark3labs/mcp-go/...",
		"a plugin links the protocol, and nothing of the host",
	},
}

// packages maps each package's path, without the module's, to what `go list` prints for it.
type packages map[string]string

func list(t *testing.T, format string, flags ...string) packages {
	args := slices.Concat([]string{"list", "-f", "{{.ImportPath}}\t{{.Dir}}\t" + format}, flags, []string{module + "..."})
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	all := packages{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		name, ours := strings.CutPrefix(fields[0], module)
		if all[name] = strings.ReplaceAll(fields[2], module, ""); ours {
			_, _ = os.ReadDir(fields[1]) // so that go test's cache knows that the result depends on the folder's files
		}
	}
	return all
}

// matching fails the test for a pattern that names nothing, since a rule about a renamed package would always pass.
func (all packages) matching(t *testing.T, patterns string) (names []string) {
	t.Helper()
	for pattern := range strings.FieldsSeq(patterns) {
		top, tree := strings.CutSuffix(pattern, "/...")
		found := slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool {
			return name != top && (!tree || !strings.HasPrefix(name, top+"/"))
		})
		if len(found) == 0 {
			t.Errorf("no package matches %s", pattern)
		}
		names = append(names, found...)
	}
	return names
}

func TestImportsRunDownTheLayers(t *testing.T) {
	all, depth := list(t, `{{join .Imports " "}}`), map[string]int{}
	for i, layer := range slices.Backward(layers) {
		for _, name := range all.matching(t, layer) {
			depth[name] = i + 1
		}
	}
	for name, imports := range all {
		if depth[name] == 0 {
			t.Errorf("%s is in no layer: move it into one of the folders of internal/", name)
		}
		for imported := range strings.FieldsSeq(imports) {
			if d, ours := depth[imported]; ours && d < depth[name] {
				t.Errorf("%s imports %s, which is in a layer above it", name, imported)
			}
		}
	}
}

func TestBans(t *testing.T) {
	all := list(t, `{{join .Deps " "}}`, "-deps")
	for _, ban := range bans {
		banned := all.matching(t, ban.mustNotNeed)
		for _, name := range all.matching(t, ban.packages) {
			needs := strings.Fields(all[name])
			if i := slices.IndexFunc(needs, func(dep string) bool { return slices.Contains(banned, dep) }); i >= 0 {
				t.Errorf("%s pulls in %s, but %s", name, needs[i], ban.because)
			}
		}
	}
}

// eachSource visits the files of the packages that the patterns name, for every system, and leaves out tests.
func eachSource(t *testing.T, except string, visit func(file, text string)) {
	all := list(t, "{{.Dir}}")
	skipped := all.matching(t, except)
	for name, dir := range all {
		files, _ := filepath.Glob(dir + "/*.go")
		for _, file := range files {
			if text, err := os.ReadFile(file); err != nil {
				t.Error(err)
			} else if !slices.Contains(skipped, name) && !strings.HasSuffix(file, "_test.go") {
				visit(name+"/"+filepath.Base(file), string(text))
			}
		}
	}
}

func TestOnlyOnePackageStartsProcesses(t *testing.T) {
	starts := regexp.MustCompile(`\b(exec\.Command(Context)?|os\.StartProcess|(syscall|unix)\.(StartProcess|ForkExec|Exec))\b|&exec\.Cmd\{`)
	allowed, seen := []string{
		"internal/process/child/child.go", "internal/process/child/init.go",
		"internal/process/sandbox/enter/enter_linux.go", // a child already, which becomes the program that it has confined
	}, 0
	eachSource(t, "internal/test/...", func(file, text string) {
		switch call := starts.FindString(text); {
		case call == "":
		case slices.Contains(allowed, file):
			seen++
		default:
			t.Errorf("%s has %s: use package child, which sees that a process ends", file, call)
		}
	})
	if seen != len(allowed) {
		t.Errorf("only %d of %v start a process", seen, allowed)
	}
}

// Go initialises a package as soon as its imports are done, by order of name, so one late import would put these behind all that is slow.
func TestWhatActsInItsInitImportsLittle(t *testing.T) {
	all := list(t, `{{join .Imports " "}}`)
	for name, allowed := range map[string]string{
		"internal/front/handover":        "errors io os path slices syscall time",
		"internal/front/handover/alone":  "os runtime/debug",
		"internal/process/sandbox/enter": "errors syscall unsafe",
	} {
		for imported := range strings.FieldsSeq(all[all.matching(t, name)[0]]) {
			if !slices.Contains(strings.Fields(allowed), imported) {
				t.Errorf("%s imports %s, which may delay its init: see GODEBUG=inittrace=1", name, imported)
			}
		}
	}
}

// A server judges a hook's call in its own environment, so it has to compare each variable that judging reads.
func TestAServerComparesTheVariablesThatAHookReads(t *testing.T) {
	judging := regexp.MustCompile(`^(host|internal/(agents|policy|config|store/(audit|recent)|front/guard))/`)
	reads := regexp.MustCompile(`(?:os\.Getenv|os\.LookupEnv|folderOr)\(("\w+")`)
	compared, readers := "", map[string]string{}
	eachSource(t, "internal/test/...", func(file, text string) {
		if file == "internal/front/cli/hook_served.go" || file == "internal/agents/variables.go" {
			compared += text
		} else if judging.MatchString(file) {
			for _, match := range reads.FindAllStringSubmatch(text, -1) {
				readers[match[1]] = file
			}
		}
	})
	if len(readers) == 0 {
		t.Error("no file reads a variable")
	}
	for name, file := range readers {
		if !strings.Contains(compared, name) {
			t.Errorf("%s reads %s: add it to hookVariables, in internal/front/cli/hook_served.go", file, name)
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for name, doc := range list(t, "{{.Doc}}") {
		if doc == "" {
			t.Errorf("%s has no package comment", name)
		}
	}
}
