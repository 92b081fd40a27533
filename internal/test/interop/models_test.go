//go:build interop

package interop

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// The mock gives its answer only once the tool's output has reached it.
const fixtures = `
-- fixtures.json --
{"fixtures": [
  {"match": {"toolResultContains": "wrote 7 bytes to note.txt"}, "response": {"content": "The note is written, as you asked."}},
  {"match": {"userMessage": "write a note", "hasToolResult": false},
   "response": {"toolCalls": [{"name": "write_file", "arguments": "{\"path\":\"note.txt\",\"content\":\"héllo\\n\"}"}]}}
]}`

const noted = "The note is written, as you asked."

// llmock starts aimock on a free port of loopback, and returns its URL.
func (u user) llmock(t *testing.T) string {
	t.Helper()
	dir := testkit.Dir(t, fixtures)
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := u.npm(t, "llmock", "--host", "127.0.0.1", "--port", "0", "--chunk-size", "5", "--fixtures", filepath.Join(dir, "fixtures.json"))
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()
		if t.Failed() {
			t.Logf("llmock said:\n%s", testkit.Read(log.Name()))
		}
	})
	var match []string
	testkit.Eventually(t, "llmock listens", func() bool {
		match = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\n`).FindStringSubmatch(testkit.Read(log.Name()))
		return match != nil
	})
	return match[1]
}

func modelAt(provider, url string) []string {
	return []string{"BASIS_PROVIDER=" + provider, "BASIS_BASE_URL=" + url, "BASIS_API_KEY=dummy", "BASIS_MODEL=mock"}
}

// succeed runs a command with more variables, and returns its stdout.
func succeed(t *testing.T, cmd *exec.Cmd, env []string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s\n%s", cmd.Args, err, stdout, &stderr)
	}
	return string(stdout)
}

func TestRunReadsTheStreamsOfAnOutsideMock(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	url := u.llmock(t)
	for name, env := range map[string][]string{
		"anthropic":        modelAt("anthropic", url),
		"openai chat":      modelAt("openai", url+"/v1"),
		"openai responses": modelAt("openai", url+"/v1/responses"),
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Dir(t, "")
			said := succeed(t, u.command(t, filepath.Join(installed, "basisd"), "run", "-C", dir, "write a note"), env)
			if note := testkit.Read(dir, "note.txt"); said != noted+"\n" || note != "héllo\n" {
				t.Errorf("it said %q, and wrote %q", said, note)
			}
		})
	}
}
