package faults

import (
	"strconv"
	"strings"
)

// Output comes at twenty times its limit, because the copies of what is kept come to about ten.
const limitTools = `-- .basis/tools.yaml --
schema: 1
tools:
  ok: {description: d, input_schema: {type: object, additionalProperties: {items: {type: string}}}, command: ["true"]}
  out: {description: d, input_schema: {type: object}, command: [sh, -c, "yes 123456789abcdef | head -c 160M"]}
  err: {description: d, input_schema: {type: object}, command: [sh, -c, "yes 123456789abcdef | head -c 160M >&2; exit 1"]}
  tree:
    description: d
    input_schema: {type: object, anyOf: [{properties: {of: {$ref: "#"}}}, {additionalProperties: {$ref: "#"}}]}
    command: ["true"]
`

// The plugin builds its answer in memory, so it lifts the cap that it inherits.
const limitPlugin = `-- .basis/plugins.yaml --
schema: 1
plugins: {p: {command: [sh, -c, 'ulimit -S -d unlimited; exec "$0" testplugin', "$SELF"]}}
`

const limitBridged = `-- .mcp.json --
{"mcpServers": {"s": {"command": "$SELF", "args": ["testserver"]}}}
`

func limitHook(entry string) string {
	return limitTools + "-- .basis/hooks.yaml --\nschema: 1\nhooks:\n  - {name: h, timeout_ms: 600000, " + entry + "}\n"
}

func limitRule(when string) string {
	return limitTools + "-- .basis/hooks.yaml --\nschema: 1\nhooks:\n  - {name: h, decision: deny, reason: r, when: '" + when + "'}\n"
}

func limitShell(command string) limitTry {
	return byCommand(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"`+command+`"}}`, "hook", "claude")
}

var limitCheck = byCommand("", "check")

var limitRows = []limitRow{
	// docs/limits.md
	{limit: "a call's input", files: limitTools, try: byCommand(`{"a":"«x×80 MiB»"}`, "call", "ok", "-"), want: "limit of 8 MiB"},
	{limit: "an input's nesting", files: limitTools, try: byCall("ok", `{"a":«[×1280»«]×1280»}`), want: "128 levels"},
	{limit: "a number's length", files: limitTools, try: byCall("ok", `{"a":«1×1280»}`), want: "128 characters"},
	{limit: "a number's exponent", files: limitTools, try: byCall("ok", `{"a":1e9990}`), want: "exponent of 999"},
	{limit: "steps to check an input", files: limitTools, try: byCall("tree", `«{"of":×100»{}«}×100»`), want: `limit of 100\d+ steps`},
	{limit: "problems listed", files: limitTools, try: byCall("ok", `{"a":[«1,×100»1]}`), want: `a\[9\]: [^;]*; and more`},
	{limit: "an input's values, as many as fit", files: limitTools, try: byCall("ok", `{"a":[«1,×4194000»1]}`),
		want: "limit of 1048576 values", mib: 250},
	{limit: "an input full of wrong values", files: limitTools, try: byCall("ok", `{"a":[«1,×1048000»1]}`),
		want: `a\[9\]: [^;]*; and more`, mib: 500, slow: true},
	{limit: "a schema's nesting", try: limitCheck.withFile(".basis/tools.json", limitSchema(`«{"not":×900»{}«}×900»`)), want: "128 levels"},
	{limit: "a schema's values", try: limitCheck.withFile(".basis/tools.json", limitSchema(`{"required":[«1,×1000000»1]}`)),
		want: "limit of 100000 values", mib: 800, slow: true},
	{limit: "a tool's stdout", files: limitTools, try: byCommand("", "call", "out"), want: "cut at 8 MiB", mib: 150},
	{limit: "a tool's stderr", files: limitTools, try: byCommand("", "call", "err"), want: "cut at 8 MiB", mib: 150},
	// Ten times as much would meet the next row's limit first.
	{limit: "a plugin's text", files: limitPlugin, try: byCall("flood", `{"MiB":31}`), want: "cut at 8 MiB", mib: 250},
	{limit: "a plugin's message", files: limitPlugin, try: byCall("flood", `{"MiB":320}`), want: "limit of 32 MiB", slow: true},
	{limit: "a bridged server's message", files: limitBridged, try: byCall("mcp__s__flood", `{}`), want: "limit of 32 MiB", mib: 250},
	{limit: "a bridged server's tools", files: limitBridged,
		try: byCommand("", "tools").withFile("catalog", `«{"name":"t"},×20000»{"name":"t"}`), want: "limit of 2000 tools"},
	{limit: "a rule's steps", files: limitRule(`input.a.exists(x, input.a.exists(y, x != y))`),
		try: byCall("ok", `{"a":[«"",×3200»""]}`), want: "1000000 steps"},
	{limit: "a rule's glob", files: limitRule(`"a".glob(input.g)`), try: byCall("ok", `{"g":"«{a,b}×30»"}`), want: "three {…} groups"},
	{limit: "a rule's replacement", files: limitRule(`tool.replace("a", "` + strings.Repeat("b", 160) + `") == ""`),
		try: limitCheck, want: "at most 16 bytes"},
	{limit: "a hook's answer", files: limitHook(`command: [head, -c, 80M, /dev/zero]`), try: byCall("ok", `{}`), want: "limit of 8 MiB"},
	{limit: "a resident hook's answer", files: limitHook(`resident: true, command: [sh, -c, "read x; head -c 80M /dev/zero; cat"]`),
		try: byCall("ok", `{}`), want: "limit of 8 MiB"},
	{limit: "a webhook's answer", files: limitHook(`url: "${SERVER}"`),
		try: byCall("ok", `{}`).withServer("«x×80 MiB»"), want: "limit of 8 MiB"},
	{limit: "a hook's words", files: limitHook(`command: [sh, -c, "yes | head -c 20000 >&2; exit 1"]`),
		try: byCommand("", "call", "ok"), want: `(?s)^.{1000}.{0,300} … .{1000}.{0,300}$`},
	{limit: "an agent's hook request", try: limitShell("«x×640 MiB»"), want: "limit of 64 MiB", mib: 320},
	{limit: "an MCP request", try: byCall("ok", `{"a":"«x×160 MiB»"}`), want: "limit of 16 MiB", mib: 150},
	{limit: "a prompt", try: byCommand("«x×80 MiB»", "run", "-").withServer(""), want: "limit of 8 MiB"},
	{limit: "a line from a model", try: byCommand("", "run", "a b").withServer("data: «x×320 MiB»"), want: "32 MiB for a line", mib: 200},
	{limit: "a model's answer", try: byCommand("", "run", "a b").withServer("«: " + strings.Repeat("x", 1000) + "\n×1280 MiB»"),
		want: "128 MiB for an answer"},
	{limit: "a manifest's size", try: limitCheck.with(1, ".basis/tools.json", "{}", 40<<20), want: "limit of 4 MiB", mib: 30},
	{limit: "a JSON manifest's nesting", try: limitCheck.withFile(".basis/tools.json", "«[×10000»«]×10000»"), want: "1000 levels"},
	{limit: "a YAML manifest's nesting", try: limitCheck.withFile(".basis/tools.yaml", "«[×10000»«]×10000»"), want: "1000 levels"},
	{limit: "a manifest's aliases", try: limitCheck.withFile(".basis/tools.yaml", "a: &a «x×1 MiB»\nb: [«*a,×160»]"), want: "16 MiB"},
	{limit: "a manifest full of aliases", try: limitCheck.withFile(".basis/tools.yaml", "a: &a [«1,×10000»]\nb: [«*a,×2000»]"),
		want: "16 MiB", mib: 800, slow: true},
	{limit: "an ignore file", try: byCall("list_files", `{}`).withFile("kept", "").withFile(".gitignore", "«?×10 MiB»\nkept"),
		want: "kept", mib: 150},
	{limit: "a workspace spec", try: byCommand("", "run", "a b", "--workspace", strings.Repeat("a/", 20480)).withServer(""),
		want: "over 4096 bytes"},
	{limit: "a name in the audit log", try: limitLogged("«n×40960»", `{}`), want: `"tool":"n{1000}n{1000}n{1000}n{1000}n{96}…"`},
	{limit: "an input in the audit log", files: limitTools, try: limitLogged("ok", `{"a":"«x×655360»"}`),
		want: `"input":"[^…]{1000}[^…]*…","input_sha256"`},

	// docs/built-in-tools.md
	{limit: "a path", try: byCall("read_file", `{"path":"«a/×20480»"}`), want: "4096 bytes"},
	{limit: "links in a path", try: byCall("read_file", `{"path":"0"}`).withLinks(400), want: "limit of 40 links"},
	{limit: "a list", try: byCall("list_files", `{}`).with(20_000, "f#", "", 0), want: "cut at 2000 paths", slow: true},
	{limit: "a list's depth", try: byCall("list_files", `{"depth":1000}`), want: "= 100 "},
	{limit: "max_hits", try: byCall("search", `{"pattern":"a","max_hits":100000}`), want: "= 10000 "},
	{limit: "a search's glob", try: byCall("search", `{"pattern":"a","glob":"«a,×300»"}`), want: "30 commas"},
	{limit: "a hit's text", try: byCall("search", `{"pattern":"needle"}`).withFile("f", "«x×2500»needle«x×2500»"),
		want: "…x{200,300}needlex{200,300}…"},
	{limit: "a page of a file", try: byCall("read_file", `{"path":"f"}`).with(1, "f", "«x×655360»", 1<<30), want: "cut at 64 KiB"},
	{limit: "a file to edit", try: byCall("edit_file", `{"path":"f","old":"a","new":"b"}`).with(1, "f", "«a×10000»", 320<<20),
		want: "32 MiB"},
	{limit: "a file once edited",
		try:  byCall("edit_file", `{"path":"f","old":"a","new":"«b×1 MiB»","replace_all":true}`).withFile("f", "«a×320»"),
		want: "32 MiB", mib: 200},
	{limit: "a program's timeout", try: byCall("execute", `{"argv":["true"],"timeout":36000}`), want: "= 3600 "},
	{limit: "a program's stdout",
		try:  byCommand(`{"argv":["sh","-c","yes 123456789abcdef | head -c 160M"],"timeout":3600}`, "call", "execute", "-"),
		want: "cut at 8 MiB", mib: 150},

	// docs/context.md
	{limit: "an agent file", try: limitCheck.with(1, "AGENTS.md", "a", 2560<<10), want: "limit of 256 KiB"},
	{limit: "all agent files", try: limitCheck.with(640, ".basis/templates/t#.md", "a", 256<<10), want: "limit of 16 MiB"},
	{limit: "templates", try: limitCheck.with(5000, ".basis/templates/t#.md", "a", 0), want: "limit of 500 ", slow: true},
	{limit: "files in one place", try: limitCheck.with(50_000, ".basis/templates/#", "", 0), want: "limit of 5000 ", slow: true},
	{limit: "subfolders", try: limitCheck.withFile(".basis/templates/"+strings.Repeat("d/", 160)+"t.md", "a"), want: "limit of 16 "},
	{limit: "a skill's name", try: limitCheck.withFile(".basis/skills/s/SKILL.md", "---\nname: «n×1280»\n---\na"), want: "128 characters"},
	{limit: "a description", try: byLine(`{"jsonrpc":"2.0","id":1,"method":"prompts/list"}`, "mcp").
		withFile(".basis/templates/t.md", "«d×10240»"), want: `"d{1000}d{23}…"`},
	{limit: "named arguments", try: limitCheck.withFile(".basis/templates/t.md", "---\narguments: "+limitNames(90)+"\n---\na"),
		want: "up to 9 names"},
	{limit: "places for arguments", try: limitCheck.withFile(".basis/templates/t.md", "«$1 ×1000»"), want: "limit of 100 places"},
	{limit: "a prompt's arguments",
		try: byLine(`{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"t","arguments":{"arguments":"«x×10 MiB»"}}}`, "mcp").
			withFile(".basis/templates/t.md", "$ARGUMENTS"), want: "limit of 1 MiB", mib: 150},

	// docs/rules.md
	{limit: "shell text", files: limitRule("opaque"), try: limitShell("«a; ×7 MiB»"), want: `"deny"`, mib: 200},
	{limit: "shells in shells", files: limitRule("opaque"), try: limitShell("«env ×160»true"), want: `"deny"`},
	{limit: "words from braces", files: limitRule("opaque"), try: limitShell("rm f{1..10240}"), want: `"deny"`},

	// docs/acp.md
	{limit: "an ACP message", try: byLine(`{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":"«x×90 MiB»"}`, "acp").withServer(""),
		want: "limit of 9 MiB"},

	// docs/server.md and docs/copies.md
	{limit: "a request's body", try: bySession(`POST /approvals/a {"a":"«x×655360»"}`), want: "413 .*limit of 64 KiB"},
	{limit: "a message's body", try: bySession(`POST /messages {"text":"«x×80 MiB»"}`).withServer(""), want: "413 .*limit of 8192 KiB"},
	{limit: "a call's body", try: bySession(`POST /tools/search {"pattern":"«x×80 MiB»"}`), want: "413 .*limit of 8192 KiB"},
	{limit: "an MCP body", try: bySession(`POST /mcp {"a":"«x×160 MiB»"}`), want: "413 .*(16 MiB|16384 KiB)", mib: 150},
	{limit: "a page of events", try: bySession(`GET /events?limit=10000`), want: "400 .*to 1000"},
	{limit: "a copy's size", try: bySession().with(1, "f", "", 500<<20), want: "422 .*limit of 50 MiB"},
	{limit: "a copy's files", try: bySession().with(200_000, "f#", "", 0), want: "422 .*limit of 20000 files", slow: true},
	{limit: "a path in a copy", try: bySession().withFile(strings.Repeat("folder/", 500)+"f", ""), want: "422 .*1024 bytes"},
	{limit: "a diff's size", try: bySession("GROW f 1280", "GET /diff"), want: "422 .*128 MiB"},
}

func limitSchema(part string) string {
	return `{"schema":1,"tools":{"t":{"description":"d","command":["true"],"input_schema":{"type":"object","not":` + part + `}}}}`
}

func limitNames(n int) (names string) {
	for i := range n {
		names += " n" + strconv.Itoa(i)
	}
	return names
}

func limitLogged(name, input string) limitTry {
	return func(r *limitRun) string {
		byCall(name, input)(r)
		return r.Log()
	}
}
