package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Reply is what a Claude Code hook printed. The zero value says nothing.
type Reply struct {
	Decision      string // "allow", "ask" or "deny", if it made one
	Reason        string
	Input, Output json.RawMessage // in place of the view's, if any
}

const decisive = `"(decision|continue|hookSpecificOutput|permissionDecision)"\s*:`

// ReadReply reads a Claude Code hook's stdout. Its errors complete the sentence
// "it …", and repeat nothing that the hook printed.
func ReadReply(stdout []byte) (Reply, error) {
	top, err := readObject(stdout)
	if err != nil {
		// Plain text is no objection, but a decision must not be lost in it.
		if bytes.HasPrefix(bytes.TrimLeft(stdout, bom+" \t\r\n"), []byte("{")) ||
			len(stdout) > 0 && regexp.MustCompile(decisive).Match(stdout) {
			return Reply{}, errors.New("printed something other than one JSON object")
		}
		return Reply{}, nil
	}
	specific := objectOf(top["hookSpecificOutput"])
	if top.Has("hookSpecificOutput") && specific == nil || top.Has("permissionDecision") || top.Has("updatedInput") {
		return Reply{}, errors.New(`answered without a "hookSpecificOutput" object around its decision`)
	}
	if err := cmp.Or(
		checkOneOf(top, "continue", "true", "false"),
		checkOneOf(top, "decision", `"approve"`, `"block"`),
		checkOneOf(specific, "permissionDecision", `"allow"`, `"ask"`, `"defer"`, `"deny"`),
	); err != nil {
		return Reply{}, err
	}

	reply := Reply{Decision: specific.Text("permissionDecision"), Reason: specific.Text("permissionDecisionReason")}
	if reply.Decision == "defer" { // the call is to wait for someone else's word
		reply.Decision = "ask"
	}
	switch {
	case string(top["continue"]) == "false":
		return Reply{Decision: "deny", Reason: cmp.Or(top.Text("stopReason"), reply.Reason, top.Text("reason"))}, nil
	case top.Text("decision") == "block":
		return Reply{Decision: "deny", Reason: cmp.Or(top.Text("reason"), reply.Reason)}, nil
	case top.Has("decision"):
		reply.Decision = cmp.Or(reply.Decision, "allow")
	}
	if specific.Has("updatedInput") {
		reply.Input = specific["updatedInput"]
	}
	for _, key := range []string{"updatedMCPToolOutput", "updatedToolOutput"} {
		if specific.Has(key) {
			reply.Output = specific[key]
		}
	}
	return reply, nil
}

func checkOneOf(o object, key string, values ...string) error {
	if o.Has(key) && !slices.Contains(values, string(o[key])) {
		return fmt.Errorf("answered with a %q that is not one of %s", key, values)
	}
	return nil
}
