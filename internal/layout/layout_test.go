package layout

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/basisd/basisd/"

// mcp-go's server is not among them: its client, which the bridge needs, imports it.
const frontEnds = `internal/(cli|acp|api|console|tenancy|mcpserver|connect|policy|trust)$|spf13/cobra`

var rules = []struct{ packages, mustNotImport, because string }{
	{`^tool$`, module + `([^i]|internal/(child|conf|launch))`, "the contract is what everything else stands on"},
	{`^(audience|roster)$`, `\.`, "they are plain rules over names, and need only the standard library"},
	{`^(declared|hooks|plugins)$`, module + `internal/(child|conf|launch)`, "they only describe, so that no plumbing is promised to embedders"},
	{`^internal/(chain|command|pluginhost)$`, module + `(host|audience)$|` + frontEnds, "imports point from the host to its parts, never back"},
	{`^internal/(action|agents|audit|bridge|builtin|bundle|child|conf|copies|database|derive|folders|guide|ident|keeper|launch|rawjson|rule|search|spell|stamp|walk)$`, module + `(host|audience|roster|declared|hooks|plugins)`,
		"the packages that those parts use know nothing of them"},
	{`^(agent|internal/loop$)`, module + `(host|audience|declared|hooks|plugins)|` + frontEnds, "a run sees its workspace through a small interface"},
	{`^agent/model/anthropic$`, `openai-go`, "each SDK is large, and an embedder pays only for the one in use"},
	{`^agent/model/openai$`, `anthropic-sdk-go`, "each SDK is large, and an embedder pays only for the one in use"},
	{`^host$`, frontEnds + `|database/sql$|anthropic|openai|otel/sdk|otlp`, "an embedder pays for no front end, database or model provider"},
	{`^plugins/(sdk|proto)$`, module + `(tool|host|plugins|internal/(child|conf|launch))$|santhosh-tekuri|mcp-go|yaml`,
		"a plugin links the protocol, and nothing of the host"},
}

func list(t *testing.T, format string) map[string]string {
	cmd := exec.Command("go", "list", "-f", "{{.ImportPath}}\t{{.Dir}}\t"+format, module+"...")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		packages[strings.TrimPrefix(fields[0], module)] = fields[2]
		_, _ = os.ReadDir(fields[1]) // so that go test's cache knows that the result depends on the folder's files
	}
	return packages
}

func TestImports(t *testing.T) {
	packages := list(t, `{{join .Deps " "}}`)
	for _, rule := range rules {
		covered, forbidden := 0, regexp.MustCompile(rule.mustNotImport)
		for name, deps := range packages {
			if !regexp.MustCompile(rule.packages).MatchString(name) {
				continue
			}
			covered++
			if i := slices.IndexFunc(strings.Fields(deps), forbidden.MatchString); i >= 0 {
				t.Errorf("%s pulls in %s, but %s", name, strings.Fields(deps)[i], rule.because)
			}
		}
		if covered == 0 {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}

func TestOnlyOnePackageStartsProcesses(t *testing.T) {
	// go-plugin hands over its handshake's variables in an exec.Cmd, which is never started.
	allowed := []string{"internal/pluginhost", "internal/bench", "internal/interop", "internal/testkit", "internal/testkit/pgtest"}
	for name, imports := range list(t, `{{join .Imports " "}}`) {
		if slices.Contains(strings.Fields(imports), "os/exec") && !slices.Contains(allowed, name) {
			t.Errorf("%s imports os/exec: use internal/child, which sees that a process ends", name)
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
