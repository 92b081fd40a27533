package scaffold

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/test/testkit"
)

func TestTheCopyHasWhatTheSDKImports(t *testing.T) {
	sdk, err := goSDK()
	testkit.Must(t, err)
	var modules []string
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", `{{with .Module}}{{if .Main}}{{range $.GoFiles}} {{$.ImportPath}}/{{.}}{{end}}`+
			`{{else}}{{.Path}}@{{.Version}}{{end}}{{end}}`, module+"/plugins/sdk")
		list.Env = append(os.Environ(), "GOOS="+system)
		out, err := list.Output()
		testkit.Must(t, err)
		for needed := range strings.FieldsSeq(string(out)) {
			if file, ours := strings.CutPrefix(needed, module+"/"); !ours {
				modules = append(modules, strings.Replace(needed, "@", " ", 1))
			} else if sdk.files[file] == nil {
				t.Errorf("the SDK needs %s: add it to the go:embed lines of sources.go", file)
			}
		}
	}
	slices.Sort(modules)
	if diff := cmp.Diff(slices.Compact(modules), readGoNeeds().Modules); diff != "" {
		t.Errorf("change the list `linked` (-needed +listed):\n%s", diff)
	}
}

// release runs a new plugin's script on a manifest, with a go whose programs are empty. It returns the manifest as the script left it.
func release(t *testing.T, manifest string, args ...string) (after, said string, _ error) {
	bin := testkit.Dir(t, `-- go --
#!/bin/sh
while [ "$1" != -o ]; do shift; done
mkdir -p dist && : >"$2"
`)
	dir := filepath.Join(t.TempDir(), "greeter")
	_, err := languages[0].New(dir)
	testkit.Must(t, err, os.WriteFile(filepath.Join(dir, "plugins.yaml"), []byte(manifest), 0o600))
	cmd := exec.Command("sh", append([]string{filepath.Join(dir, "release.sh")}, args...)...)
	cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	return testkit.Read(dir, "plugins.yaml"), string(out), err
}

func TestAReleaseChangesOnlyItsPlatforms(t *testing.T) {
	// A line that starts with - is there only before, and one with + only after.
	for name, change := range map[string]string{
		"the first": `plugins:
  greeter: # ours
    command: [./bin/greeter]
+    platforms:
+      DOWNLOAD
# the end
`,
		"a later one": `plugins:
  "greeter":
    # written by release.sh
    platforms:
-      darwin/arm64:
-        # old
-        url: https://example.com/v0
-
-      linux/amd64: {url: https://example.com/v0}
+      DOWNLOAD

    # kept
    config:
      platforms: [kept]
`,
		"among others": `plugins:
    before:
        platforms: {}
        config:
            greeter:
                a: b
    greeter:
        build:
        - make
+        platforms:
+          DOWNLOAD

    # the next
    after:
        platforms: {}
schema: 1
`,
	} {
		var before, want string
		for line := range strings.Lines(change) {
			if line[0] != '+' {
				before += strings.TrimPrefix(line, "-")
			}
			if line[0] != '-' {
				want += strings.TrimPrefix(line, "+")
			}
		}
		want = strings.Replace(want, "DOWNLOAD",
			fmt.Sprintf(`linux/arm64: {url: "https://example.com/a&b/greeter_linux_arm64", sha256: "%x"}`, sha256.Sum256(nil)), 1)
		for _, manifest := range []string{before, want} {
			got, said, err := release(t, manifest, "https://example.com/a&b/", "linux/arm64")
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("%s: %v: %s(-want +got):\n%s", name, err, said, diff)
			}
		}
	}
}

const sound = "plugins:\n  greeter:\n    command: [./bin/greeter]\n"

func TestAReleaseIsForFourPlatformsByDefault(t *testing.T) {
	got, _, err := release(t, sound, "https://example.com")
	testkit.Must(t, err)
	testkit.Contains(t, got, " linux/amd64: ", " linux/arm64: ", " darwin/amd64: ", " darwin/arm64: ")
}

func TestARefusedReleaseLeavesTheManifest(t *testing.T) {
	for _, c := range []struct{ manifest, args, want string }{
		{sound, "", "usage:"},
		{sound, "example.com", "usage:"},
		{sound, `https://example.com/"`, "usage:"},
		{sound, "https://example.com linux", "usage:"},
		{"plugins:\n  other:\n    command: [x]\n", "https://example.com", "no entry for greeter"},
		{"plugins:\n  greeter: {\n    command: [x]}\n", "https://example.com", "one key to a line"},
	} {
		got, said, err := release(t, c.manifest, strings.Fields(c.args)...)
		if err == nil || got != c.manifest || !strings.Contains(said, c.want) {
			t.Errorf("%q: %v: %s\n%s", c.args, err, said, got)
		}
	}
}
