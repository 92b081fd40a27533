//go:build agents && linux

package agents

import (
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// console starts `basisd dev`, and returns a way to read its pages.
func (u *user) console() (page func(path string) string) {
	said, err := os.Create(filepath.Join(u.TempDir(), "stderr"))
	u.must(err)
	defer said.Close()
	dev := u.command(u.bin("basisd"), "dev", "--addr", "127.0.0.1:0", "--sandbox", "none")
	dev.Stderr = said
	u.Cleanup(u.start(dev))
	var address string
	testkit.Eventually(u, "the console listens", func() bool {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(testkit.Read(said.Name()))
		return address != ""
	})
	return func(path string) string {
		response, err := http.Get(address + path)
		u.must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		u.must(err)
		return string(body)
	}
}

func wordsOf(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
}

func TestClaudesSessionReachesTheCallsPage(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, repository).connect()
	u.play(u.shell("touch draft"), u.shell("cat .env"), u.shell("ls absent"))
	u.wantFiles(map[string]bool{"draft": false, "final": true})

	page := u.console()
	testkit.Contains(t, wordsOf(page("calls?agent=claude&tool=bash")), "3 calls 1 denied")
	for search, story := range map[string][]string{
		"final":  {"rewritten", "touch draft", "touch final", "The agent ran it ok"},
		"env":    {"no-secrets deny", "It did not run"},
		"absent": {"The agent ran it error"},
	} {
		rows := regexp.MustCompile(`id="row-(\w+)"`).FindAllStringSubmatch(page("calls?q="+search), -1)
		if len(rows) != 1 {
			t.Fatalf("a search for %s finds %d calls", search, len(rows))
		}
		testkit.Contains(t, wordsOf(page("calls?q="+search+"&call="+rows[0][1])), story...)
	}
}
