package conf_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/front/trial"
	"github.com/basisd/basisd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// schemaOf compiles a format's schema, or the part of it that a JSON pointer names.
func schemaOf(t *testing.T, format, pointer string) *jsonschema.Schema {
	t.Helper()
	c := jsonschema.NewCompiler()
	c.ExtractAnnotations = true
	s, err := c.Compile("../../../schemas/" + format + ".schema.json#" + pointer)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// judge returns what a format's schema and its loader each have against a YAML manifest.
func judge(t *testing.T, format, manifest string) (loaderErrors []host.Problem, schemaError error) {
	t.Helper()
	dir := testkit.Dir(t, "-- .basis/"+format+".yaml --\n"+manifest)
	if format == "pins" { // which is only ever JSON
		dir = testkit.Dir(t, "-- .basis/pins.json --\n"+string(conf.Find(dir+"/.basis", format, conf.Workspace).Root.JSON()))
	}
	report, err := host.NewWorkspaceBuilder(dir).Inspect()
	if err != nil {
		t.Fatal(err)
	}
	if format == "policy_test" {
		_, report.Errors = trial.ReadCases(conf.Find(filepath.Join(dir, ".basis"), trial.CasesFile, conf.Workspace))
	}
	var value any
	if err := json.Unmarshal(conf.Find(dir+"/.basis", format, conf.Workspace).Root.JSON(), &value); err != nil {
		t.Fatal(err)
	}
	return report.Errors, schemaOf(t, format, "").Validate(value)
}

func TestShippedManifestsMeetTheirSchemas(t *testing.T) {
	for _, dir := range []string{"../../../examples/repo/.basis", "../../front/cli/starter"} {
		paths, _ := filepath.Glob(dir + "/*.yaml")
		if len(paths) == 0 {
			t.Errorf("%s has no manifests", dir)
		}
		for _, path := range paths {
			loader, schema := judge(t, strings.TrimSuffix(filepath.Base(path), ".yaml"), testkit.Read(path))
			if loader != nil || schema != nil {
				t.Errorf("%s: the loader says %v; the schema says %v", path, loader, schema)
			}
		}
	}
}

func TestSchemasHaveTheLoadersKeys(t *testing.T) {
	for _, c := range []struct{ format, pointer, body string }{
		{"tools", "", "%s"},
		{"tools", "/$defs/tool", "tools: {t: {%s}}"},
		{"tools", "/$defs/group", "tools: {t: {command: [x, {%s}]}}"},
		{"tools", "/$defs/http", "tools: {t: {http: {%s}}}"},
		{"config", "", "%s"},
		{"plugins", "", "%s"},
		{"plugins", "/$defs/plugin", "plugins: {p: {%s}}"},
		{"plugins", "/$defs/plugin/properties/platforms/additionalProperties", "plugins: {p: {platforms: {linux/amd64: {%s}}}}"},
		{"packages", "", "%s"},
		{"packages", "/$defs/package", "packages: {p: {%s}}"},
		{"hooks", "", "%s"},
		{"pins", "", "%s"},
		{"pins", "/$defs/pin", "servers: {s: {%s}}"},
		{"hooks", "/$defs/hook", "hooks: [{%s}]"},
	} {
		t.Run(c.format+c.pointer, func(t *testing.T) {
			// A key that resembles no other has the loader list them all.
			loader, _ := judge(t, c.format, "schema: 1\n"+fmt.Sprintf(c.body, "zzzzzzzz: 1"))
			var accepted []string
			for _, p := range loader {
				if _, list, ok := strings.Cut(p.Message, "unknown key; use one of "); ok {
					accepted = slices.Sorted(strings.SplitSeq(list, ", "))
				}
			}

			object := schemaOf(t, c.format, c.pointer)
			if keys := slices.Sorted(maps.Keys(object.Properties)); len(keys) == 0 || !slices.Equal(keys, accepted) {
				t.Errorf("the schema has %q, and the loader accepts %q", keys, accepted)
			}
			if object.AdditionalProperties != false {
				t.Error("the schema allows other keys")
			}
			for key, property := range object.Properties {
				if property.Description == "" {
					t.Errorf("%s has no description", key)
				}
			}
		})
	}
}

func TestSchemasAndLoadersAgreeOnValues(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	for _, c := range []struct {
		format, section string
		valid           bool
	}{
		{"tools", "{t: {description: d, command: [sleep, 1], env: {N: 1}, cwd: x, timeout_ms: 86400000, side_effect: external}}", true},
		{"tools", "{t: {description: d, http: {url: 'https://a.example', method: PUT, headers: {A: 1}, query: {b: c}, body: [1]}}}", true},
		{"tools", "{t: {description: d, http: {url: '${BASE}/a'}}}", true},
		{"tools", "{t: {description: d, http: {url: 'https://a.example'}, command: [x]}}", false},
		{"tools", "{t: {description: d, http: {url: 'https://a.example'}, cwd: x}}", false},
		{"tools", "{t: {description: d, http: {url: 'https://a.example', method: FETCH}}}", false},
		{"tools", "{t: {description: d, http: {url: a.example}}}", false},
		{"tools", "{t: {description: d, http: {}}}", false},
		{"tools", "{t: {description: d}}", false},
		{"tools", "{t: {command: [x]}}", false},
		{"tools", "{t: {description: d, command: x}}", false},
		{"tools", "{t: {description: d, command: []}}", false},
		{"tools", "{t: {description: d, command: [x, {if: a}]}}", false},
		{"tools", "{t: {description: d, command: [x], side_effect: none}}", false},
		{"tools", "{t: {description: d, command: [x], timeout_ms: 0}}", false},
		{"tools", "{t: {description: d, command: [x], input_schema: {type: string}}}", false},
		{"tools", "{mcp__t: {description: d, command: [x]}}", false},
		{"tools", "{a.b: {description: d, command: [x]}}", false},
		{"plugins", "{p: {command: [x], config: [1], sha256: " + sum + "}}", true},
		{"plugins", "{p: {build: [make], platforms: {'*': {url: 'https://example.com/p', sha256: " + sum + "}}}}", true},
		{"plugins", "{p: {platforms: {linux: {url: 'https://example.com/p', sha256: " + sum + "}}}}", false},
		{"plugins", "{p: {platforms: {linux/amd64: {url: 'https://example.com/p'}}}}", false},
		{"plugins", "{p: {build: [make]}}", false},
		{"plugins", "{p: {command: [x], sha256: {linux/amd64: " + sum + ", '*': " + sum + "}}}", true},
		{"plugins", "{p: {command: [x], sha256: abc}}", false},
		{"plugins", "{p: {command: [x], sha256: {linux: " + sum + "}}}", false},
		{"plugins", "{p: {command: [x], env: {A=b: c}}}", false},
		{"plugins", "{p: {cwd: x}}", false},
		{"hooks", "[{name: h, command: [x], event: post_tool_use, on_failure: allow, tools: ['*']}]", true},
		{"hooks", "[]", true},
		{"hooks", "[{command: [x]}]", false},
		{"hooks", "[{name: h, command: [x], event: before}]", false},
		{"hooks", "[{name: h, command: [x], on_failure: ask}]", false},
		{"hooks", "[{name: h, command: [x], timeout_ms: 86400001}]", false},
	} {
		loader, schema := judge(t, c.format, "schema: 1\n"+c.format+": "+c.section)
		if (loader == nil) != c.valid || (schema == nil) != c.valid {
			t.Errorf("%s: want valid = %t; the loader says %v; the schema says %v", c.section, c.valid, loader, schema)
		}
	}
}

// A server's faults are warnings, since they cost only that server.
func TestTheSchemaOfServersAgreesWithCheck(t *testing.T) {
	const web = "url: 'https://a.example', "
	for entry, valid := range map[string]bool{
		"command: sh, args: [1], env: {A: b}, autoApprove: []":                      true,
		web + "oauth: {clientId: a, clientSecret: b, callbackPort: 1, scopes: a b}": true,
		web + "oauth: {clientMetadataUrl: 'https://b.example/c', scopes: [a]}":      true,
		web + "oauth: false":                                   true,
		web + "oauth: {clientSecret: b}":                       false,
		web + "oauth: {callbackPort: 65536}":                   false,
		web + "oauth: {scopes: {}}":                            false,
		web + "oauth: {clientMetadataUrl: 'http://b.example'}": false,
		"command: [sh]":                                        false,
	} {
		manifest := "mcpServers: {s: {" + entry + "}}"
		report, err := host.NewWorkspaceBuilder(testkit.Dir(t, "-- .basis/mcp.yaml --\n"+manifest)).Inspect()
		testkit.Must(t, err)
		if _, schema := judge(t, "mcp", manifest); (len(report.Warnings) == 0) != valid || (schema == nil) != valid {
			t.Errorf("%s: want valid = %t; check says %v; the schema says %v", entry, valid, report.Warnings, schema)
		}
	}
}
