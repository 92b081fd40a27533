//go:build cluster

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// follow runs the commands under a heading of the manual's page on operations.
func (m machine) follow(heading string) {
	m.T.Helper()
	page := testkit.Read("../../../docs/operations.md")
	block := regexp.MustCompile("(?s)\n#### " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(page)
	if block == nil {
		m.T.Fatalf("the manual has no commands under %q", heading)
	}
	sh := exec.CommandContext(m.T.Context(), "sh", "-ec", block[1])
	sh.Dir, sh.Env = m.Dir, m.Env
	if out, err := sh.CombinedOutput(); err != nil {
		m.T.Fatalf("%s: %v\n%s", heading, err, out)
	}
}

func TestClusterIsBackedUpAndRestoredAsTheManualSays(t *testing.T) {
	t.Parallel()
	pg, url := startPostgres(t)
	m := marking(t)
	m.Env = append(m.Env, "BASIS_DATABASE_URL="+url)
	b := m.cluster(1)
	h := b.nodes[0]
	h.key = b.key
	session, busy := h.session("acme"), h.session("acme")
	h.converse(session, "done")
	h.write(session, "scratch/kept")
	testkit.Contains(t, h.ask("POST", busy+"/messages", `{"text": "slow"}`), "202 ")
	work := m.copyOf(filepath.Base(busy))
	testkit.Eventually(t, "the call runs", func() bool { return testkit.Read(work, "marks") != "" })
	state := func() string { return h.ask("GET", session+"/events", "") + h.ask("GET", session+"/diff", "") }
	want := state()
	m.follow("Back up")

	later := h.session("acme")
	h.write(session, "after")
	h.kill()
	data, _, _ := strings.Cut(work, "/tenants/")
	empty, err := pg.Database()
	must(t, err, os.Rename(data, filepath.Join(t.TempDir(), "old")), os.Mkdir(data, 0o700))
	m.Env = append(slices.Clone(m.Env), "BASIS_DATABASE_URL="+empty)
	m.follow("Restore")

	h = m.host("serve")
	if h.key = b.key; state() != want || !strings.Contains(want, "scratch/kept") {
		t.Errorf("got:\n%s\nwant:\n%s", state(), want)
	}
	testkit.Contains(t, h.ask("GET", later, ""), "404 ")
	testkit.Contains(t, h.ask("GET", "/v1/tenants/acme/calls", ""), "scratch/kept")
	testkit.Contains(t, h.ask("POST", session+"/messages", `{"text": "again"}`), "202 ")
	work = m.copyOf(filepath.Base(session))
	testkit.Eventually(t, "a new run works", func() bool { return testkit.Read(work, "marks") == "go\nagain\n" })
	testkit.Eventually(t, "the old run ends", func() bool { return strings.Contains(h.ask("GET", busy, ""), `"status":"cancelled"`) })
}

func TestClusterForgetsAReplacedKeyOnEveryNode(t *testing.T) {
	t.Parallel()
	_, url := startPostgres(t)
	m := marking(t)
	m.Env = append(m.Env, "BASIS_DATABASE_URL="+url)
	b := m.cluster(2)
	first, second := b.nodes[0], b.nodes[1]
	first.key, second.key = b.key, b.key
	session := first.session("acme")
	stream := second.open("GET", session+"/stream", "")
	defer stream.Body.Close()
	testkit.Contains(t, stream.Status, "200 ")

	key := first.made("/v1/tenants/acme/keys", "", "api_key")
	for _, node := range []hosted{second, first} {
		testkit.Contains(t, node.ask("GET", session, ""), "401 ")
		node.key = key
		testkit.Contains(t, node.ask("GET", session, ""), "200 ")
	}
	ended := make(chan int64, 1)
	go func(events io.Reader) {
		n, _ := io.Copy(io.Discard, events)
		ended <- n
	}(stream.Body)
	testkit.Eventually(t, "the old key's stream on the other node ends", func() bool { return len(ended) > 0 })
}
