package bridge

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"

	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

// ContentsOf turns the result of a read back into a resource's contents. What a hook has put in their place is text.
func ContentsOf(result tool.Result, uri string) []any {
	contents := []any{}
	for i, block := range result.Blocks() {
		if resource := membersOf(block)["resource"]; resource != nil {
			contents = append(contents, resource)
		} else {
			contents = append(contents, map[string]any{"uri": uri, "text": rawjson.Text(result.Content[i].Text)})
		}
	}
	return contents
}

// MessagesOf turns the result of getting a prompt back into its messages. What a hook has put in their place is the user's.
func MessagesOf(result tool.Result) (description string, messages []any) {
	messages = []any{}
	for _, block := range result.Blocks() {
		members := membersOf(block)
		if members != nil {
			block = members.Without("role")
		}
		messages = append(messages, map[string]any{"role": cmp.Or(members.Text("role"), "user"), "content": block})
	}
	about, _ := rawjson.LeadingMembers(result.Structured)
	return about.Text("description"), messages
}

// membersOf returns nil unless a block is still as a server sent it.
func membersOf(block any) (members rawjson.Object) {
	if raw, ok := block.(json.RawMessage); ok {
		members, _ = rawjson.LeadingMembers(raw)
	}
	return members
}

var refusalCode = regexp.MustCompile(`\(error (-\d+)\)$`)

// CodeOf returns the code of the JSON-RPC error that a failed result tells of, or 0.
func CodeOf(result tool.Result) (code int) {
	if match := refusalCode.FindStringSubmatch(result.Text()); match != nil {
		code, _ = strconv.Atoi(match[1])
	}
	return code
}
