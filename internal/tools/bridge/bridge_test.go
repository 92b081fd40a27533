package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/audience"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/hosttest"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	stdio = `"command": "$SELF", "args": ["testserver"]`
	good  = `"s": {` + stdio + `}`
)

func servers(entries ...string) string {
	return "-- .mcp.json --\n{\"mcpServers\": {" + strings.Join(entries, ",\n") + "}}\n"
}

func eachEra(t *testing.T, test func(*testing.T, *hosttest.Bed)) {
	for _, era := range []string{"initialize", "modern"} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			test(t, hosttest.Open(t, servers(`"s": {"command": "$SELF", "args": ["testserver", "`+era+`"]}`)))
		})
	}
}

func TestAFileAsOtherAgentsLeaveIt(t *testing.T) {
	b := hosttest.Open(t, "-- .mcp.json --\n\uFEFF"+`{"inputs": [], "mcpServers": {
  // off
  "s": {"type": "stdio", "command": "sh", "args": ["-c", "echo $1 > seen; exec \"$0\" testserver", "$SELF", "a//b"], "autoApprove": []},
  "off": {"command": "false", "disabled": true},
  "basisd": {"command": "basisd", "args": ["mcp"]},
}}
-- ../config/mcp.json --
{"mcpServers": {"s": {"command": "false"}, "off": {"command": "false"}, "mine": {`+stdio+`}}}
`)
	b.Want(host.OK, "mcp__s__echo", `{"big":9007199254740993}`, `echo {"big":9007199254740993}`)
	b.Want(host.OK, "mcp__mine__echo", "")
	if b.File("seen") != "a//b\n" || b.Logged() != "" {
		t.Errorf("the argument was %q, and the log has %q", b.File("seen"), b.Logged())
	}
}

func TestABadServerCostsOnlyItself(t *testing.T) {
	for want, fields := range map[string]string{
		"UNSET is not set": stdio + `, "env": {"A": "${UNSET}"}`,
		"it exited with code 2; its stderr: no token": `"command": "sh", "args": ["-c", "echo no token >&2; exit 2"]`,
		"not on PATH":         `"command": "no-such-program"`,
		`its type "ws"`:       `"type": "ws", "url": "http://127.0.0.1:0"`,
		"starts with http://": `"url": "localhost/mcp"`,
	} {
		b := hosttest.Open(t, servers(`"bad": {`+fields+`}`, good))
		b.Want(host.OK, "mcp__s__echo", "")
		testkit.Contains(t, b.Logged(), `server "bad" did not start`, want)
		testkit.Eventually(t, "a call says why", func() bool { _, text := b.Try("mcp__bad__x", ""); return strings.Contains(text, want) })
	}
}

func TestOnFirstUseOnlyTheNeededServerStarts(t *testing.T) {
	b := hosttest.New(t, servers(`"silent": {"command": "sh", "args": ["-c", "echo yes > started; sleep 60"]}`, good))
	b.Builder = b.Builder.WithLazyStart()
	b.Open().Want(host.OK, "mcp__s__echo", "")
	b.Want(host.Unknown, "typo", "")
	if b.File("started") != "" {
		t.Error("the other server was started")
	}
}

func TestDefinitionsAndContentPassUnchanged(t *testing.T) {
	const (
		input   = `{"type":"object","properties":{"n":{"maximum":9007199254740993},"s":{"pattern":"^(?!x)","type":"string"}}}`
		output  = `{"type":"object","properties":{"k":{"const":1.10}}}`
		extras  = `"title":"T","annotations":{"readOnlyHint":true},"_meta":{"n":9007199254740993}`
		content = `[{"type":"text","text":"hi","annotations":{"priority":0.50}},{"type":"audio","data":"AAE=","mimeType":"audio/wav"},` +
			`{"type":"resource","resource":{"uri":"a:b","text":"inside"}},{"type":"resource_link","uri":"a:c","name":"c"},` +
			`{"type":"future","x":1}]`
	)
	b := hosttest.Open(t, servers(good)+"-- catalog --\n"+`{"name":"reply","inputSchema":`+input+`,"outputSchema":`+output+`,`+extras+`}
{"name":"reply"}
{"name":"broken","inputSchema":{"type":"string"}}
{"name":7}
{"name":"outside","inputSchema":{"type":"object","required":["a"],"properties":{"a":{"$ref":"other.json"}}}}
`)
	infos := slices.DeleteFunc(b.Tools(t.Context()), func(i host.ToolInfo) bool { return i.Source != "mcp:s" })
	want := `{"name":"mcp__s__reply","description":"","input_schema":` + input + `,"side_effect":"external","output_schema":` + output +
		`,"mcp":{` + extras + `},"source":"mcp:s"}`
	if len(infos) != 2 || string(rawjson.Must(infos[1])) != want {
		t.Fatalf("got %s", rawjson.Must(infos))
	}
	testkit.Contains(t, b.Logged(), `"reply" is checked only in part`, "listed twice", `"broken" is left out`)
	b.Want(host.Invalid, "mcp__s__reply", `{"s":1}`, "expected string")
	b.Want(host.Invalid, "mcp__s__outside", `{}`, "missing properties")

	r, err := b.Call(t.Context(),
		host.Request{Tool: "mcp__s__reply", Input: []byte(`{"content":` + content + `,"structuredContent":{"k":1.10},"isError":true}`)})
	if got := string(rawjson.Must(r)); err != nil || got != `{"content":`+content+`,"structured":{"k":1.10},"is_error":true}` {
		t.Errorf("got %s, %v", got, err)
	}
	testkit.Contains(t, r.Text(), "hi\n[audio: audio/wav, 2 bytes]\na:b\ninside\n", "a:c") // which is what a post hook reads
}

func TestAServersWordDoesNotSkipPolicy(t *testing.T) {
	b := hosttest.New(t,
		servers(good)+"-- catalog --\n"+`{"name":"look","annotations":{"readOnlyHint":true},"outputSchema":{"type":"object"}}`+"\n")
	deny := []string{"echo", `{"decision":"deny"}`}
	b.Builder = b.Builder.WithHooks(hooks.Hook{Name: "no", Tools: []string{"mcp__s__*"}, Command: deny},
		hooks.Hook{Name: "after", Event: hooks.PostToolUse, Command: deny})
	b.Open().Want(host.Denied, "mcp__s__look", "")
	if slices.ContainsFunc(b.Tools(t.Context()), func(i host.ToolInfo) bool { return i.OutputSchema != nil }) {
		t.Error("an output schema is promised, though a hook may replace the output")
	}
	b.Builder = b.Builder.WithReadOnly()
	b.Open().Want(host.Unknown, "mcp__s__look", "")
}

func TestNamesAreLegalDistinctAndStable(t *testing.T) {
	long := strings.Repeat("long", 20)
	originals := []string{"a.b", "a/b", "a_b", "b__c", "c", "日本", long + "1", long + "2"}
	b := hosttest.Open(t, servers(`"a": {`+stdio+`}`, `"a__b": {`+stdio+`}`, `"my server.`+long+`": {`+stdio+`}`)+
		"-- catalog --\n"+`{"name":"`+strings.Join(originals, "\"}\n{\"name\":\"")+"\"}\n")
	reached := map[string]int{}
	for _, name := range b.Names() {
		if !regexp.MustCompile(`^mcp__[A-Za-z0-9_-]{1,59}$`).MatchString(name) {
			t.Errorf("%q is not legal", name)
		}
		reached[strings.TrimSuffix(b.Want(host.OK, name, ""), " {}")]++
	}
	for _, original := range originals {
		if reached[original] != 3 {
			t.Errorf("%q is reached by %d names, of %v", original, reached[original], b.Names())
		}
	}
	testkit.Contains(t, fmt.Sprint(b.Names()), "mcp__a__a_b ", "mcp__a__a_b-1693b0 ", "mcp__a_b-cdb212__c ")
}

func TestAChangedListIsFollowed(t *testing.T) {
	eachEra(t, func(t *testing.T, b *hosttest.Bed) {
		changed := make(chan bool, 1)
		b.OnChange(func() { changed <- true })
		testkit.Write(t, b.Dir, "-- catalog --\n{\"name\":\"b\"}\n")
		b.Want(host.OK, "mcp__s__notify", "")
		<-changed
		b.Want(host.OK, "mcp__s__b", "")
		b.Want(host.Unknown, "mcp__s__echo", "")
	})
}

func TestProgressAndCancellation(t *testing.T) {
	eachEra(t, func(t *testing.T, b *hosttest.Bed) {
		var steps []tool.Progress
		_, err := b.Call(t.Context(), host.Request{Tool: "mcp__s__count", OnProgress: func(p tool.Progress) { steps = append(steps, p) }})
		if got := fmt.Sprint(steps); err != nil || got != "[{1 3 step} {2 3 step} {3 3 step}]" {
			t.Errorf("got %s, %v", got, err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() {
			_, err := b.Call(ctx, host.Request{Tool: "mcp__s__wait"})
			done <- err
		}()
		testkit.Eventually(t, "the call has begun", func() bool { return b.File("waiting") != "" })
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		testkit.Eventually(t, "the server is told", func() bool { return b.File("cancelled") != "" })
	})
}

func TestMisbehaviourDuringACall(t *testing.T) {
	for _, c := range []struct {
		tool, input, want string
		restarts          bool
	}{
		{"refuse", "", "not today (error -32601)", false},
		{"reply", `{"content":[{"text":"no type"}]}`, "malformed", false},
		{"reply", `{"resultType":"input_required"}`, "does not say which", false},
		{"crash", "", "not repeated: it exited with code 3; its stderr: last words", true},
		{"flood", "", "limit of 32 MiB", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			b := hosttest.Open(t, servers(good))
			before := b.Want(host.OK, "mcp__s__pid", "")
			b.Want(host.Failed, "mcp__s__"+c.tool, c.input, c.want)
			if after := b.Want(host.OK, "mcp__s__pid", ""); (after != before) != c.restarts || len(b.File("crashes")) > len("once\n") {
				t.Errorf("process %s, then %s; crashes: %q", before, after, b.File("crashes"))
			}
		})
	}
}

func TestAServerThatStopsReadingIsReplaced(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t, servers(`"s": {`+stdio+`, "timeout_ms": 2000}`))
	pid := b.Want(host.OK, "mcp__s__pid", "")
	b.Want(host.OK, "mcp__s__deaf", "")
	b.Want(host.Failed, "mcp__s__echo", `{"more":"`+strings.Repeat("than a pipe holds ", 10_000)+`"}`, "timed out after 2s")
	testkit.Gone(t, pid)
	testkit.Eventually(t, "it answers again", func() bool { outcome, _ := b.Try("mcp__s__pid", ""); return outcome == host.OK })
}

func TestAStubbornServerEndsWithItsWorkspace(t *testing.T) {
	t.Parallel()
	b := hosttest.Open(t,
		servers(`"s": {"command": "sh", "args": ["-c", "trap '' TERM; sleep 60 & echo $! > pid; \"$0\" testserver; wait", "$SELF"]}`))
	b.Want(host.OK, "mcp__s__echo", "")
	_ = b.Close()
	testkit.Gone(t, b.File("pid"))
}

func TestServersBelongToTheirOpenAndKeepTheirNames(t *testing.T) {
	runtime, err := hosttest.New(t, "").Runtime.WithLedger(audience.Exclusive).Build()
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	open := func(servers ...host.MCPServer) *hosttest.Bed {
		b := hosttest.New(t, "")
		b.Builder = b.Builder.WithRuntime(runtime).WithMCP(servers...)
		return b.Open()
	}
	s := host.MCPServer{Name: "s", Command: testkit.Command("testserver")}
	first, second := open(s), open(s)
	open().Want(host.Unknown, "mcp__s__pid", "")
	mine, theirs := first.Want(host.OK, "mcp__s__pid", ""), second.Want(host.OK, "mcp__s__pid", "")
	_ = first.Close()
	testkit.Gone(t, mine)
	second.Want(host.OK, "mcp__s__pid", "", theirs)
}
