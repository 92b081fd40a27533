package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/tool"
)

func TestCallsPipedInBeforeTheEndAreAnswered(t *testing.T) {
	c := oldStdio.connect(t, newSite(t).open(`
-- .basis/tools.yaml --
schema: 1
tools:
  cat: {description: Returns its input., input_schema: {type: object}, command: [cat]}
`))
	c.call(1, "cat", `{"say":"first"}`)
	_, err := c.stdin.WriteString(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"cat","arguments":{"say":"no newline"}}}`)
	must(t, err)
	must(t, c.stdin.Close())
	testkit.Contains(t, c.next()+c.next(), "first", "no newline")
	c.expectEnd()
}

func TestACallDoesNotOutliveItsClientForLong(t *testing.T) {
	t.Parallel() // it waits out the grace period
	w := newSite(t).open(withSleeper)
	c := oldStdio.connect(t, w)
	c.call(1, "sleep", "{}")
	pid := awaitLine(t, w.Root(), "pid")
	must(t, c.stdin.Close())
	c.expect(`{"id":1,"result":{"isError":true}}`)
	c.expectEnd()
	testkit.Gone(t, pid)
}

func TestAnIDCannotBeUsedTwiceAtOnce(t *testing.T) {
	for _, w := range []wire{oldStdio, modernStdio, oldHTTP} { // a modern HTTP request shares its ids with no other
		ws := newSite(t).started(library("initialize"))
		c := w.connect(t, ws)
		c.call(1, "mcp__s__hold", "{}")
		awaitLine(t, ws.Root(), "held")
		for _, size := range []int{0, 100 << 10} {
			c.call(1, "mcp__s__hold", `{"text":"`+strings.Repeat("x", size)+`"}`)
			c.expect(`{"id":null,"error":{"code":-32600,"message":"…id 1 belongs to a request that is still running…"}}`)
		}
		_, err := ws.Call(t.Context(), host.Request{Tool: "mcp__s__release", Input: []byte(`{"content":[]}`)})
		must(t, err)
		if c.expect(`{"id":1,"result":{}}`); testkit.Read(ws.Root(), "held") != "yes\n" {
			t.Errorf("%s: it ran more than once", w.name)
		}
	}
}

func TestAnOverLongLineIsRefusedByItsID(t *testing.T) {
	c := oldStdio.connect(t, newSite(t).open(""))
	params := `"params":{"name":"any","arguments":{"id":666,"text":"` + strings.Repeat("x", 2*tool.MaxInput+100_000) + `"}}`
	for id, line := range map[string]string{
		`1`:     `{"jsonrpc":"2.0","id":1,"method":"tools/call",%s}`,
		`"two"`: `{"method":"tools/call",%s,"jsonrpc":"2.0","id":"two"}`,
		`null`:  `{"jsonrpc":"2.0","method":"tools/call",%s}`,
	} {
		c.writeLine(fmt.Sprintf(line, params))
		c.expect(`{"id":` + id + `,"error":{"code":-32600,"message":"…limit of 16 MiB…"}}`)
	}
	c.send(`{"id":3,"method":"ping"}`)
	c.expect(`{"id":3,"result":{}}`)
}
