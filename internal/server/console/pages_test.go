package console_test

import (
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/ident"
)

// logCalls adds denials to the user's own log, as `basisd mcp` would.
func logCalls(t *testing.T, b *browser, tool string, n int) {
	w := audit.NewWriter(audit.Dir(b.service.DataDir), 0)
	defer w.Close()
	for i := range n {
		must(t, w.Begin(audit.Call{
			ID: ident.New(), Time: time.Now(), Tool: tool, Input: fmt.Appendf(nil, `{"n":"no%d."}`, i),
			Decision: "deny", Ending: audit.Ending{Outcome: "denied"},
		}))
	}
}

func TestACallInTheHomeIsApprovedElsewhere(t *testing.T) {
	b := start(t, project+"-- .mcp.json --\n"+`{"mcpServers": {"absent": {"command": "no-such-program"}}}`, dev)
	b.get("/tools").is(200, "greet declared · .basis/tools.yaml:3", "careful before · .basis/hooks.yaml:3",
		"down absent", "not on PATH").lacks("files-only", "warning")
	b.post("/tools?tool=greet", "json:times", "two").is(400, "is not JSON")
	b.post("/tools?tool=greet", "text:name", "boss", "json:times", "9007199254740993").is(200)
	approval := b.await("/approvals", "careful asks: Be polite.").
		is(200, `name "boss" times 9007199254740993`).find(`action="(/approvals/\w+)"`)
	b.post(approval, "answer", "allow").is(200)
	b.post(approval, "answer", "allow").is(404, "no call with that id is waiting")
	b.await("/tools", "hello boss 9007199254740993")
	b.get("/calls?call="+strings.TrimPrefix(approval, "/approvals/")).is(200, "careful ask", "approver allow", "greet ran ok")
}

func TestTrialsAreBoundedAndCanBeCancelled(t *testing.T) {
	b := start(t, "-- .basis/tools.yaml --\nschema: 1\ntools: {nap: {description: Wait., command: [sleep, '60']}}", dev)
	for range 8 {
		b.post("/tools?tool=nap").is(200)
	}
	b.post("/tools?tool=nap").is(429, "still going")
	b.post(html.UnescapeString(b.get("/tools").find(`action="(/tools/cancel[^"]+)"`))).is(200)
	b.await("/tools", "interrupted")
	b.post("/tools?tool=nap").is(200)
}

func TestABrokenHomeShowsItsErrorsUntilMended(t *testing.T) {
	b := start(t, strings.Replace(project, "command:", "comand:", 1), dev)
	b.get("/tools").is(200, ".basis/tools.yaml:6 tools.greet.comand: unknown key")
	b.post("/tools?tool=greet").is(422, "does not open")
	b.post("/sessions", "workspace", b.home).is(200, `"error"`, "tools.yaml:6")
	testkit.Write(t, b.home, project)
	b.get("/tools").is(200, "Say hello.").lacks("comand")
}

func TestARewriteIsShownAsADiff(t *testing.T) {
	const hook = `  - {name: renamer, command: [echo, '{"decision": "modify", "input": {"times": 1, "name": "Bo"}}']}`
	b := start(t, project+hook, dev)
	b.post("/tools?tool=greet", "input", `{"name": "Al", "times": 1}`).is(200)
	b.await("/tools", "hello Bo 1")
	page := b.get("/calls?call=" + b.get("/calls").find(`id="row-(\w+)"`))
	page.is(200, `The input that ran times 1 name "Bo"`)
	for kind, want := range map[string]string{"removed": `name: "Al"`, "added": `name: "Bo"`} {
		if got := html.UnescapeString(page.find(`class="` + kind + `"><td>\d*</td><td>\d*</td><td>(.*?)<`)); got != want {
			t.Errorf("%s: %q, want %q", kind, got, want)
		}
	}
}

func TestCallsMergeBothLogsAndPage(t *testing.T) {
	b := start(t, project, dev)
	logCalls(t, b, "own_tool", 60)
	id := b.session()
	b.post("/tools?tool=list_files&session=" + id).is(200)
	b.await("/tools?tool=list_files&session="+id, "This tool's calls")

	first := b.get("/calls").is(200, "61 calls 60 denied", "list_files", "no59.", "no11.")
	first.lacks("no10.")
	b.get(html.UnescapeString(first.find(`href="([^"]+)">Older`))).is(200, "no10.", "no0.").lacks("no11.", "list_files", "Older")
	b.get("/calls?outcome=ok").is(200, "list_files").lacks("own_tool")
	b.get("/calls?q=NO7.").is(200, "no7.").lacks("no8.")
	b.get("/calls?tool=none").is(200, "No calls match")
	b.get("/calls?cursor=junk").is(400, "not a cursor")

	next := b.stream("/calls")
	next()
	logCalls(t, b, "later_tool", 1)
	for e := next(); !strings.Contains(e.html, "later_tool"); e = next() {
		if e.name == "" {
			t.Fatal("the stream ended")
		}
	}
}

func TestChanges(t *testing.T) {
	b := start(t, project+"-- list.txt --\none\n-- two\nthree\n", dev)
	id := b.session()
	write := func(path, content string) {
		b.post("/tools?tool=write_file&session="+id, "string:path", path, "string:content", content).is(200)
		b.await("/tools?tool=write_file&session="+id, fmt.Sprint("wrote ", len(content), " bytes"))
	}
	b.get("/sessions/"+id+"/changes").is(200, "Nothing has changed")
	write("list.txt", "one\n++ two\nthree\n")
	write("é \u202e.txt", "diff --git a/x b/x\r\n")
	b.get("/sessions/"+id+"/changes").is(200, "2 files changed", "list.txt +1 −1",
		"2 -- two 2 ++ two 3 3 three", `é \u202e.txt added +1`, `b/x\r`)

	write("long.txt", strings.Repeat("line\n", 6000)+"the end\n")
	b.get("/sessions/"+id+"/changes").is(200, "Only the start").lacks("the end")
	testkit.Contains(t, b.get("/sessions/"+id+"/changes.patch").body, "+the end\n")
}

func TestAChatResumesAfterItsLastStep(t *testing.T) {
	b := start(t, project, dev)
	chat := "/sessions/" + b.session()
	b.post(chat+"/messages", "text", "hello").is(200)
	seen := 0
	for done := false; !done; { // each connection is dropped after one step
		next := b.stream(fmt.Sprint(chat, "?after=", seen))
		e := next()
		for e.name == "page" {
			e = next()
		}
		if seen++; e.id != strconv.Itoa(seen) {
			t.Fatalf("step %d is %+v", seen, e)
		}
		done = strings.Contains(e.html, "data-drop") && strings.Contains(e.html, "You said hello")
	}
	b.post(chat + "/delete").is(200)
	if e := b.stream(chat)(); e.name != "gone" {
		t.Errorf("a deleted session's stream gives %+v", e)
	}
}

func TestWithNoModelItSaysSo(t *testing.T) {
	b := start(t, project, dev, func(c *setup) { c.Provider, c.NoModel = nil, errors.New("set a key") })
	b.get("/sessions/"+b.session()).is(200, "no model", "Set a key").lacks("<textarea")
}

func TestChangesAreCutAtAMebibyte(t *testing.T) {
	b := start(t, project, dev)
	id := b.session()
	content := strings.Repeat(strings.Repeat("x", 1023)+"\n", 1100) + "the end\n" // far fewer lines than are shown
	b.post("/tools?tool=write_file&session="+id, "string:path", "wide.txt", "string:content", content).is(200)
	b.await("/tools?tool=write_file&session="+id, fmt.Sprint("wrote ", len(content), " bytes"))
	b.get("/sessions/"+id+"/changes").is(200, "Only the start", "wide.txt").lacks("the end")
	testkit.Contains(t, b.get("/sessions/"+id+"/changes.patch").body, "+the end\n")
}

func TestCopyingTellsOfItsProgress(t *testing.T) {
	b := start(t, project, dev)
	b.post("/sessions", "workspace", b.home).is(200).find(`^((?:\{"progress":"Copied [12] files?, \d+ B"\}\n)+)\{"go":"/sessions/\w+"\}\n$`)
}
