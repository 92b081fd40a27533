//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// output runs a program that must succeed.
func (u user) output(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	cmd := u.command(t, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func TestTwoTenantsChangeTheirOwnCopiesOfOneFolder(t *testing.T) {
	t.Parallel()
	const admin, files = "the-admins-own-token", "-- notes.txt --\nhello\n-- old.txt --\nstale\n"
	u, source, data := newUser(t), testkit.Dir(t, files), testkit.Dir(t, "")
	server := u.command(t, filepath.Join(installed, "basisd"), "serve", "--addr", "127.0.0.1:0", "--sandbox", "bubblewrap")
	server.Env = append(server.Env, "BASIS_ADMIN_TOKEN="+admin, "BASIS_DATA_DIR="+data)
	tenants := listen(t, server) + "/v1/tenants"
	curl := func(key, url string, args ...string) string {
		return u.output(t, "", "curl", append(args, "-sS", "--fail-with-body", "-H", "Authorization: Bearer "+key, url)...)
	}

	type tenant struct {
		Name    string `json:"id"`
		Key     string `json:"api_key"`
		Session string `json:"session_id"`
		URL     string `json:"mcp_url"`
		Token   string `json:"mcp_token"`
	}
	both := []tenant{{Name: "acme"}, {Name: "rival"}}
	for i := range both {
		n := &both[i]
		must(t, json.Unmarshal([]byte(curl(admin, tenants, "-d", fmt.Sprintf(`{"id": %q, "roots": [%q]}`, n.Name, source))), n))
		must(t, json.Unmarshal([]byte(curl(n.Key, tenants+"/"+n.Name+"/sessions", "-d", fmt.Sprintf(`{"workspace": %q}`, source))), n))
	}
	copyOf := func(n tenant) string { return filepath.Join(data, "tenants", n.Name, "work", n.Session) }

	for i, era := range []string{"legacy", "modern"} {
		n, other := both[i], both[1-i]
		agent := u.overHTTP(era, n.URL, n.Token)
		agent.request(t, "tools/call", "--tool-name", "edit_file",
			"--tool-args-json", fmt.Sprintf(`{"path": "notes.txt", "old": "hello", "new": "hello from %s"}`, n.Name))

		// Each of these files is there, and the program can read only the first.
		paths := []string{copyOf(n) + "/notes.txt", copyOf(other) + "/notes.txt", source + "/notes.txt", data + "/basisd.db"}
		for _, path := range paths {
			_, err := os.Stat(path)
			must(t, err)
		}
		const script = `for f; do head -c 5 "$f" 2>/dev/null || printf ' no'; done; ` +
			`(echo spoilt > "$3") 2>/dev/null; rm old.txt; echo new > added.txt`
		input := rawjson.Must(map[string]any{"argv": append([]string{"sh", "-c", script, "sh"}, paths...)})
		agent.calls(t, "execute", string(input), outcome{text: `{"exit_code":0,"stdout":"hello no no no","stderr":""}`})
		if r := u.overHTTP(era, other.URL, n.Token).request(t, "tools/list"); r.Error.Code == "" {
			t.Errorf("%s's token lists %s's tools", n.Name, other.Name)
		}
	}

	untouched := testkit.Dir(t, files)
	for _, n := range both {
		u.output(t, "", "diff", "-r", source, untouched)
		patch := curl(n.Key, strings.TrimSuffix(n.URL, "mcp")+"diff")
		u.output(t, patch, "git", "-C", source, "apply")
		u.output(t, "", "diff", "-r", source, copyOf(n))
		got := testkit.Read(source, "notes.txt") + testkit.Read(source, "old.txt") + testkit.Read(source, "added.txt")
		if got != "hello from "+n.Name+"\nnew\n" {
			t.Errorf("%s's patch left %q", n.Name, got)
		}
		u.output(t, patch, "git", "-C", source, "apply", "-R")
	}
}
