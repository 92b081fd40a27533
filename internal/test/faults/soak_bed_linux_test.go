package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/front/mcpserver"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/plugins/sdk"
	"github.com/basisd/basisd/tool"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// soakInput is what every tool takes. It has read_file's shape, with the call's number as its last line.
type soakInput struct {
	Path string `json:"path"`
	End  int    `json:"end"`
}

func soakInputOf(raw []byte) (in soakInput) {
	_ = json.Unmarshal(raw, &in)
	return in
}

func (in soakInput) reply() string { return fmt.Sprintf("%s %d.", in.Path, in.End) }

// The paths. A denied one is the name of the hook that denies it.
const (
	soakAllowed    = "allowed"
	soakHookDenies = "hook"
	soakRuleDenies = "rule"
	soakLingers    = "lingers" // the tool writes its process id to the file pid.N, and waits to be killed
)

const (
	soakChildren = 3
	soakLine     = "the only line"
)

// The tools, as soakTools has them.
const (
	soakDeclared = iota
	soakPlugin
	soakBridged
)

var (
	soakTools     = []string{"declared", "remote", "mcp__server__remote", "native", "read_file"}
	soakResidents = []string{"soak hook", "soak plugin", "soak server"} // as roles; the last two in their tools' places
)

func init() {
	run := func(in soakInput) string {
		appendMark(guardMarks, strconv.Itoa(in.End))
		if file := fmt.Sprint("pid.", in.End); in.Path == soakLingers && testkit.Read(file) == "" {
			appendMark(file, strconv.Itoa(os.Getpid()))
			time.Sleep(time.Hour)
		}
		return in.reply()
	}
	testkit.Roles["soak plugin"] = func() {
		sdk.Serve(sdk.Func("remote", "Leaves a mark.",
			func(_ context.Context, _ sdk.Call, in soakInput) (string, error) { return run(in), nil }))
	}
	testkit.Roles["soak server"] = func() {
		s := server.NewMCPServer("soak", "1")
		s.AddTool(mcp.NewTool("remote"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(run(soakInputOf(r.Params.RawArguments))), nil
		})
		_ = server.ServeStdio(s)
	}
	testkit.Roles["soak hook"] = func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var r struct {
				ID    string
				Input soakInput
			}
			_ = json.Unmarshal(lines.Bytes(), &r)
			fmt.Printf(`{"id":%q,"decision":%q}`+"\n", r.ID, map[bool]string{false: "allow", true: "deny"}[r.Input.Path == soakHookDenies])
		}
	}
}

// soakCaller makes one call at a time.
type soakCaller struct {
	cancels bool // over HTTP a cancelled request may never arrive, and then rightly has no record
	call    func(ctx context.Context, tool, input string) (text string, failed bool)
}

// soakBed is a workspace with a tool of each kind, and its callers.
type soakBed struct {
	t         *testing.T
	dir, data string
	native    tool.Tool
	calm      atomic.Bool // nothing is killed any more, so nothing may fail

	w       *host.Workspace
	callers []soakCaller
	hangUp  func()

	editing  sync.Mutex
	editions map[string]int // of each resident's entry
}

func newSoakBed(t *testing.T, ran func(n int)) *soakBed {
	b := &soakBed{t: t, dir: testkit.Dir(t, "-- "+soakAllowed+" --\n"+soakLine), data: t.TempDir(), editions: map[string]int{}}
	b.native = tool.Func("native", "Counts its runs.", func(_ context.Context, _ tool.Call, in soakInput) (string, error) {
		ran(in.End)
		return in.reply(), nil
	})
	b.write()
	return b
}

func (b *soakBed) write() {
	const script = `echo $1 >> ` + guardMarks + `; if [ $0 = ` + soakLingers + ` ]; then echo $$ > pid.$1; sleep 3600; fi; echo "$0 $1."`
	argv := func(role string) []string { return testkit.Command(role, strconv.Itoa(b.editions[role])) }
	writeEntries(b.t, b.dir, ".basis/tools.json", guardEntry{"schema": 1, "tools": guardEntry{"declared": guardEntry{
		"description":  "Leaves a mark.",
		"input_schema": json.RawMessage(`{"properties":{"path":{"type":"string"},"end":{"type":"integer"}},"required":["path","end"]}`),
		"command":      []string{"sh", "-c", script, "{{input.path}}", "{{input.end}}"},
	}}})
	writeEntries(b.t, b.dir, ".basis/hooks.json", guardEntry{"schema": 1, "hooks": []guardEntry{
		{"name": soakHookDenies, "command": argv("soak hook"), "resident": true, "timeout_ms": 60_000},
		{"name": soakRuleDenies, "when": fmt.Sprintf("input.path == %q", soakRuleDenies)},
	}})
	writeEntries(b.t, b.dir, ".basis/plugins.json",
		guardEntry{"schema": 1, "plugins": guardEntry{"plugin": guardEntry{"command": argv("soak plugin")}}})
	command := argv("soak server")
	writeEntries(b.t, b.dir, ".mcp.json",
		guardEntry{"mcpServers": guardEntry{"server": guardEntry{"command": command[0], "args": command[1:]}}})
}

// reload changes the entries of some residents, which replaces their processes.
func (b *soakBed) reload(changed ...string) {
	b.editing.Lock()
	defer b.editing.Unlock()
	for _, role := range changed {
		b.editions[role]++
	}
	b.write()
	if err := b.w.Reload(context.Background()); err != nil {
		b.t.Error(err)
	}
}

// mend waits until the residents have got over their last kills. It replaces none.
func (b *soakBed) mend() {
	b.reload()
	testkit.Eventually(b.t, "the plugin and the server are back", func() bool {
		status, err := b.w.Status()
		must(b.t, err)
		for _, s := range status.Sources {
			if s.Trouble != "" || s.Starting {
				b.reload()
				return false
			}
		}
		return true
	})
}

func (b *soakBed) open() {
	var err error
	b.w, err = host.NewWorkspaceBuilder(b.dir).WithRuntimeBuilder(host.NewRuntimeBuilder().WithDataDir(b.data)).
		WithTool(b.native).Open(context.Background())
	must(b.t, err)
	library := soakCaller{true, func(ctx context.Context, tool, input string) (string, bool) {
		result, err := b.w.Call(ctx, host.Request{Tool: tool, Input: []byte(input)})
		if err != nil {
			return err.Error(), true
		}
		return result.Text(), result.IsError
	}}
	overMCP := func(p rpcPeer, cancels bool) soakCaller {
		must(b.t, greetMCP(context.Background(), p))
		return soakCaller{cancels, func(ctx context.Context, tool, input string) (string, bool) {
			text, failed, err := callMCP(ctx, p, tool, input)
			if err != nil {
				return err.Error(), true
			}
			return text, failed
		}}
	}

	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	front := mcpserver.New(b.w, "1")
	requests, toServer := io.Pipe()
	answers, toClient := io.Pipe()
	serving.Go(func() { toClient.CloseWithError(front.ServeStdio(context.Background(), requests, toClient)) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b.t, err)
	serving.Go(func() {
		_ = mcpserver.ServeHTTP(ctx, listener, []mcpserver.Endpoint{{Path: "/mcp", Server: front}}, nil)
	})

	stdio := overMCP(newLinePeer(answers, toServer), true)
	web := overMCP(&httpPeer{url: fmt.Sprintf("http://%s/mcp", listener.Addr()), seen: io.Discard}, false)
	b.callers = []soakCaller{library, library, library, library, stdio, stdio, stdio, web}
	b.hangUp = func() {
		_ = toServer.Close()
		stop()
		serving.Wait()
		http.DefaultClient.CloseIdleConnections()
	}
}

func (b *soakBed) close() {
	b.hangUp()
	must(b.t, b.w.Close())
	b.w, b.callers, b.hangUp = nil, nil, nil
}
