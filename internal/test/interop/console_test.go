//go:build interop

package interop

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit/modeltest"
	"github.com/basisd/basisd/internal/text/rawjson"
)

// markup would add an element, wherever in a page it was not kept as text. It can be a file's name.
const markup = `'"><img src=x class=injected>`

const guardedRepository = `
-- .basis/tools.yaml --
schema: 1
tools:
  greet:
    description: <img src=x class=injected>
    input_schema: {type: object, properties: {name: {type: string}}, required: [name]}
    command: [echo, hello, "{{input.name}}"]
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: careful, tools: [greet], when: 'true', decision: ask, reason: Be polite.}
`

// chatter is the model that the browser tests talk to.
func chatter() modeltest.Script {
	var failed atomic.Bool
	return func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case strings.HasSuffix(last.Text, "stall"):
			return modeltest.Reply{Text: strings.Repeat("pondering ", 20), Stall: true}
		case last.Text == "refuse":
			return modeltest.Reply{Status: 401, Error: "the account swordfish is closed"}
		case last.Text == "spend":
			return modeltest.Reply{InputTokens: 200_000, Calls: []modeltest.Call{{Name: "list_files", Arguments: "{}"}}}
		case last.Text == "help":
			return modeltest.Reply{Text: "Helped."}
		case last.Role == "tool":
			return modeltest.Reply{Text: "Done: " + markup}
		case last.Text != "work":
			return modeltest.Reply{Text: "Again."}
		case !failed.Swap(true):
			return modeltest.Reply{Text: strings.Repeat("void ", 20), StreamError: true}
		}
		return modeltest.Reply{Text: "Working.", Calls: []modeltest.Call{
			{Name: "read_file", Arguments: string(rawjson.Must(map[string]string{"path": markup}))},
			{Name: "spawn", Arguments: `{"task": "help"}`},
		}}
	}
}

func TestTheConsoleInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	u, mock := newUser(t), modeltest.Start(chatter())
	t.Cleanup(mock.Close)
	repository := u.repository(t, guardedRepository)
	basisd := func(args ...string) *exec.Cmd {
		return u.command(t, filepath.Join(installed, "basisd"), append(args, "-C", repository)...)
	}
	if basisd("call", markup).Run() == nil { // which leaves it in the user's own log
		t.Fatal("a tool has that name")
	}
	key := regexp.MustCompile(`bsk_\w+`).Find(u.basisd(t, "tenants", "create", "acme"))
	listening := []string{"--addr", "127.0.0.1:0", "--sandbox", "none"}
	dev := basisd(slices.Concat([]string{"dev"}, listening)...)
	dev.Env = append(dev.Env, "BASIS_PROVIDER=anthropic", "BASIS_BASE_URL="+mock.URL, "BASIS_API_KEY="+modeltest.Key)

	succeed(t, u.command(t, "node", ours(t, "testdata/console.mjs")), []string{
		"CHROMIUM=" + chromium, "MARKUP=" + markup, "REPOSITORY=" + repository, "KEY=" + string(key),
		"DEV=" + listen(t, dev), "SERVE=" + listen(t, basisd(slices.Concat([]string{"serve"}, listening)...)),
	})
}

func TestTheConsolesSessionsAndVisitorsInChromium(t *testing.T) {
	t.Parallel()
	const adminToken = "the-admins-own-token"
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	u, mock := newUser(t), modeltest.Start(chatter())
	t.Cleanup(mock.Close)
	repository := u.repository(t, guardedRepository+"-- .gitignore --\ndist\n-- part/a.txt --\nold\n")
	start := func(u user, args ...string) string {
		cmd := u.command(t, filepath.Join(installed, "basisd"), append(args, "--addr", "127.0.0.1:0", "--sandbox", "none")...)
		cmd.Env = append(cmd.Env, "BASIS_PROVIDER=anthropic", "BASIS_BASE_URL="+mock.URL, "BASIS_API_KEY="+modeltest.Key,
			"BASIS_ADMIN_TOKEN="+adminToken)
		return listen(t, cmd)
	}
	succeed(t, u.command(t, "node", ours(t, "testdata/console_sessions.mjs")), []string{
		"CHROMIUM=" + chromium, "REPOSITORY=" + repository, "ADMIN=" + adminToken,
		"DEV=" + start(u, "dev", "-C", repository), "PLAYGROUND=" + start(newUser(t), "serve", "--playground", "--trust-proxy"),
	})
}
