//go:build agents && linux

package agents

import (
	"strings"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

const wiki = `
-- wiki.mjs --
import {createInterface} from "node:readline";
const greeting = {capabilities: {resources: {}}, serverInfo: {name: "wiki", version: "1"}, instructions: "Start at the front page."};
const results = {
  "initialize": () => ({protocolVersion: "2025-06-18", ...greeting}),
  "resources/list": () => ({resources: [{uri: "wiki://front", name: "front"}]}),
  "resources/read": ({uri}) => ({contents: [{uri, text: "the words of " + uri}]}),
};
for await (const line of createInterface({input: process.stdin})) {
  const {id, method, params} = JSON.parse(line);
  const answer = results[method] ? {result: results[method](params)} : {error: {code: -32601, message: "no such method"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
}
-- .basis/mcp.json --
{"mcpServers": {"wiki": {"command": "node", "args": ["wiki.mjs"]}}}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: private, tools: [mcp__wiki__resources.read], when: 'input.uri == "wiki://payroll"', reason: Not that page.}
`

func TestClaudeHasAServersResourcesAndInstructions(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, wiki).connect()
	read := func(uri string) call { return call{"ReadMcpResourceTool", object{"server": "basisd", "uri": uri}} }
	told := u.play(call{"ListMcpResourcesTool", object{}}, read("wiki://front"), read("wiki://payroll"))
	for i, want := range []string{"wiki://front", "the words of wiki://front", "Not that page."} {
		testkit.Contains(t, told[i], want)
	}
	testkit.Contains(t, u.model.sent(), "Start at the front page.")
	if log := u.basisd("log", "--json", "--all"); strings.Count(log, `"tool":"mcp__wiki__resources.read"`) != 2 {
		t.Errorf("each read should be logged once:\n%s", log)
	}
}

func TestClaudeIsJudgedWhenItReadsFromAServerItself(t *testing.T) {
	t.Parallel()
	u := newUser(t, claude, strings.Replace(wiki, "-- .basis/mcp.json --", "-- .mcp.json --", 1)).connect()
	read := func(uri string) call { return call{"ReadMcpResourceTool", object{"server": "wiki", "uri": uri}} }
	told := u.play(read("wiki://front"), read("wiki://payroll"))
	testkit.Contains(t, told[0], "the words of wiki://front")
	testkit.Contains(t, told[1], "Not that page.")
}
