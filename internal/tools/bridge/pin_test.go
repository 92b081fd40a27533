package bridge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/roster"
)

// pinned is a file of pins for the server s, with the tools pid and notify, and more.
func pinned(more string) string {
	return "-- .basis/pins.json --\n" + `{"schema": 1, "servers": {"s": {"tools": {"pid": {}, "notify": {}` + more + "}}}}\n"
}

func listing(more ...string) string {
	return "-- catalog --\n" + strings.Join(append([]string{`{"name":"pid"}`, `{"name":"notify"}`}, more...), "\n") + "\n"
}

const pinAdvice = "`basisd servers pin s`"

func TestOnlyWhatIsPinnedIsOffered(t *testing.T) {
	b := hosttest.Open(t, "-- ../config/mcp.json --\n"+`{"mcpServers": {`+good+"}}\n"+servers(`"free": {`+stdio+`}`)+
		pinned(`, "same": {"title": "A", "_meta": {"a": 1, "b": 2}}, "hint": {}, "twice": {"title": "A"}, "gone": {}`)+listing(
		`{ "_meta": {"b":2, "a":1}, "title": "\u0041", "name": "same" }`,
		`{"name":"hint","annotations":{"readOnlyHint":true}}`,
		`{"name":"twice","title":"B","title":"A"}`,
		`{"name":"extra"}`))
	b.Want(host.OK, "mcp__s__same", "")
	b.Want(host.Unknown, "mcp__s__hint", "", "withheld, because it is changed", pinAdvice)
	b.Want(host.Unknown, "mcp__s__extra", "", "withheld, because it is new", pinAdvice)
	b.Want(host.Unknown, "mcp__s__twice", "")
	b.Want(host.OK, "mcp__free__extra", "")
	testkit.Contains(t, b.Logged(), "withholds 2 tools (mcp__s__hint is changed; mcp__s__extra is new)", pinAdvice, "cannot be pinned")

	b.Builder = b.Builder.WithToolRoster(roster.Hide("mcp__s__extra"))
	if text := b.Open().Want(host.Unknown, "mcp__s__extra", ""); strings.Contains(text, "withheld") {
		t.Errorf("a hidden tool is given away: %s", text)
	}
}

func TestAToolThatChangesWhileServedIsWithheldUntilPinnedAgain(t *testing.T) {
	b := hosttest.Open(t, servers(good)+pinned(`, "a": {"title": "old"}`)+listing(`{"name":"a","title":"old"}`))
	pid, changed := b.Want(host.OK, "mcp__s__pid", ""), make(chan bool, 2)
	b.Want(host.OK, "mcp__s__a", "")
	b.OnChange(func() { changed <- true })

	testkit.Write(t, b.Dir, listing(`{"name":"a","title":"new"}`))
	b.Want(host.OK, "mcp__s__notify", "")
	<-changed
	b.Want(host.Unknown, "mcp__s__a", "", pinAdvice)

	go b.Watch(t.Context())
	testkit.Write(t, b.Dir, pinned(`, "a": {"title": "new"}`))
	<-changed
	b.Want(host.OK, "mcp__s__a", "")
	b.Want(host.OK, "mcp__s__pid", "", pid)
}

func TestANewPinDoesNotWaitOnAnUnrelatedMistake(t *testing.T) {
	b := hosttest.Open(t, servers(good)+listing(`{"name":"a"}`))
	testkit.Write(t, b.Dir, pinned("")+"-- .basis/tools.yaml --\n{")
	testkit.Contains(t, fmt.Sprint(b.Reload(t.Context())), "tools.yaml")
	b.Want(host.Unknown, "mcp__s__a", "", pinAdvice)
}

func TestLosingThePinsIsAFailure(t *testing.T) {
	b := hosttest.Open(t, servers(good)+pinned("")+listing(`{"name":"a"}`))
	path := filepath.Join(b.Dir, ".basis", "pins.json")
	for _, text := range []string{
		"", `{"schema": 1}`, `{"schema": 1, "servers": {"s": {"to`, `{"schema": 2, "servers": {}}`, `{"schema": 1, "servers": []}`,
		`{"schema": 1, "servers": {"s": null}}`, `{"schema": 1, "servers": {"s": {"tools": {"a": 1}}}}`,
	} {
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := b.Builder.Open(t.Context())
		testkit.Contains(t, fmt.Sprint(err), path)
		testkit.Contains(t, fmt.Sprint(b.Reload(t.Context())), path)
		b.Want(host.Unknown, "mcp__s__a", "", pinAdvice)
	}
	testkit.Must(t, os.Remove(path))
	testkit.Contains(t, fmt.Sprint(b.Reload(t.Context())), "pins.json: it is gone")
	b.Want(host.Unknown, "mcp__s__a", "", pinAdvice)

	testkit.Must(t, os.WriteFile(path, []byte(`{"schema": 1, "servers": {}}`), 0o600), b.Reload(t.Context()))
	b.Want(host.OK, "mcp__s__a", "")
}

func TestInstructionsArePinnedToo(t *testing.T) {
	b := hosttest.Open(t, servers(`"s": {`+stdio+`, "env": {"LIBRARY": "Ada"}}`)+pinned("")+listing())
	instructions := func() string { return bridge.HubOf(b.Workspace).Instructions(func(string) bool { return true }) }
	if testkit.Contains(t, b.Logged(), "and its instructions"); instructions() != "" {
		t.Errorf("got %q", instructions())
	}
	testkit.Write(t, b.Dir, strings.Replace(pinned(""), `"tools"`, `"instructions": "Ask Ada first.", "tools"`, 1))
	testkit.Must(t, b.Reload(t.Context()))
	testkit.Contains(t, instructions(), "Ask Ada first.")
}

func TestAPrivateCopyHasItsSnapshotsPins(t *testing.T) {
	b := hosttest.New(t, servers(good)+listing(`{"name":"a"}`)+pinned(`, "a": {}`))
	snapshot := testkit.Dir(t, servers(good)+pinned(""))
	box := host.Sandbox{Kind: "none", Expose: testkit.Command("")[:1]}
	b.Builder = b.Builder.WithPrivateCopy(host.PrivateCopy{Snapshot: snapshot, Scratch: t.TempDir(), Sandbox: box})
	b.Open().Want(host.Unknown, "mcp__s__a", "", pinAdvice)

	path := filepath.Join(snapshot, ".basis", "pins.json")
	testkit.Must(t, os.Remove(path), os.Symlink(filepath.Join(b.Dir, ".basis", "pins.json"), path))
	_, err := b.Builder.Open(t.Context())
	testkit.Contains(t, fmt.Sprint(err), ".basis/pins.json", "link")
}

func TestAPinHoldsForATeammateWhoseValueIsInItsText(t *testing.T) {
	t.Setenv("WHO", "the-reading-room")
	b := hosttest.Open(t, servers(`"s": {`+stdio+`, "env": {"WHO": "${WHO}"}}`)+
		pinned(`, "a": {"title": "In the-reading-room"}, "b": {"title": "In ***"}, "c": {"title": "In"}`)+listing(
		`{"name":"a","title":"In the-reading-room"}`, `{"name":"b","title":"In the-reading-room"}`, `{"name":"c","title":"In"}`))
	b.Want(host.OK, "mcp__s__a", "")
	b.Want(host.OK, "mcp__s__b", "")
	s := bridge.HubOf(b.Workspace).Servers()[0]
	if listed := s.Review().Listed; !s.Pin().Equal(&listed) {
		t.Errorf("it would be pinned anew, as %v", listed)
	}

	for _, text := range []string{"Ask the-reading-room first.", "Ask *** first."} {
		pin := strings.Replace(pinned(""), `"tools"`, `"instructions": "`+text+`", "tools"`, 1)
		b := hosttest.Open(t, servers(`"s": {`+stdio+`, "env": {"LIBRARY": "${WHO}"}}`)+pin+listing())
		testkit.Contains(t, bridge.HubOf(b.Workspace).Instructions(func(string) bool { return true }), " first.")
	}
}

func TestAnIncludedToolThatIsNotListedIsPointedOut(t *testing.T) {
	b := hosttest.Open(t, servers(`"s": {`+stdio+`, "includeTools": ["pid", "notfy", "resources.read", "prompts.get"]}`)+listing())
	b.Want(host.OK, "mcp__s__pid", "")
	if testkit.Contains(t, b.Logged(), `"notfy"`, `did you mean "notify"?`); strings.Count(b.Logged(), "includeTools") != 1 {
		t.Error(b.Logged())
	}
}

func TestAnUnknownToolLeadsToNoOtherServer(t *testing.T) {
	b := hosttest.Open(t, servers(`"wiki": {`+stdio+`}, "wikis": {"command": "false"}, "notes": {"disabled": true}`)+listing())
	for _, name := range []string{"mcp__wikis__notify", "mcp__notes__notify"} {
		if text := b.Want(host.Unknown, name, ""); strings.Contains(text, "did you mean") {
			t.Error(text)
		}
	}
	for _, name := range []string{"mcp__wiki__notfy", "mcp__wik__notify", "mcp_wiki_notify"} {
		b.Want(host.Unknown, name, "", `did you mean "mcp__wiki__notify"?`)
	}
}
