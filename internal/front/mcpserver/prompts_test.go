package mcpserver_test

import (
	"strings"
	"testing"
)

func TestAWorkspaceWithoutPromptsListsNone(t *testing.T) {
	c := oldStdio.connect(t, newSite(t).open(""))
	c.send(`{"id":1,"method":"prompts/list"}`)
	c.expect(`{"id":1,"result":{"prompts":[]}}`)
}

func TestAnEmptyFieldAddsNothingToAPrompt(t *testing.T) {
	c := oldStdio.connect(t, newSite(t).open("-- .basis/templates/a.md --\n---\narguments: a b\n---\nSay $ARGUMENTS."))
	c.send(`{"id":1,"method":"prompts/get","params":{"name":"a","arguments":{"a":"hello","b":""}}}`)
	c.expect(`{"result":{"messages":[{"content":{"text":"Say hello."}}]}}`)
}

func TestAPromptsArgumentsAreLimited(t *testing.T) {
	c := oldStdio.connect(t, newSite(t).open("-- .basis/templates/a.md --\n$1 $1"))
	c.send(`{"id":1,"method":"prompts/get","params":{"name":"a","arguments":{"arguments":"` + strings.Repeat("x", 1<<20+1) + `"}}}`)
	c.expect(`{"id":1,"error":{"code":-32602,"message":"…limit of 1 MiB…"}}`)
}
