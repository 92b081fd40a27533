package connect

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// serverName is what the agent calls us, and so the prefix of our tools there.
const serverName = "basisd"

// serverState says whose the server of that name is.
type serverState int

const (
	absent   serverState = iota
	ours                 // it runs what connect would have it run, and has no further keys
	tailored             // it runs `basisd mcp` in the user's own way, and is left to them
)

func (a agent) serverIn(path, text string) (serverState, error) {
	key := serversKey(path)
	if !isTOML(path) {
		if _, err := parseSettings(text, key); err != nil {
			return absent, err
		}
	}
	settings, err := decode(path, []byte(text))
	if err != nil {
		return absent, describeTOML(err)
	}
	entry := dig(settings, key, serverName)
	command, _ := dig(entry, "command").(string)
	args, _ := dig(entry, "args").([]any)
	switch {
	case entry == nil:
		return absent, nil
	case filepath.Base(command) != "basisd" || !slices.Contains(args, "mcp"):
		return absent, fmt.Errorf("%s.%s does not run `basisd mcp`: rename that server, or take it out", key, serverName)
	case command == "basisd" && quote(args) == quote(a.args) && hasOnlyOurKeys(path, entry):
		return ours, nil
	}
	return tailored, nil
}

// hasOnlyOurKeys reports whether connect writes every key of an entry. Another may hold what the user cannot get back, such as a token.
func hasOnlyOurKeys(path string, entry any) bool {
	written := []string{"command", "args"}
	if isTOML(path) {
		written = append(written, "env_vars", "tool_timeout_sec")
	}
	fields, _ := entry.(map[string]any)
	for key := range fields {
		if !slices.Contains(written, key) {
			return false
		}
	}
	return true
}

// parseSettings parses a file that must be an object, as must its key. An empty file is an empty object.
func parseSettings(text, key string) (*node, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}" + lineEnd(text)
	}
	root, err := parseJSON(text)
	if err == nil {
		err = errors.Join(root.expect('{', "the file"), root.get(key).expect('{', key))
	}
	return root, err
}

func (a agent) addServer(path, text string) (string, error) {
	if state, err := a.serverIn(path, text); err != nil || state != absent {
		return text, err
	}
	if isTOML(path) {
		return a.addTable(path, text)
	}
	root, err := parseSettings(text, "mcpServers")
	if err == nil && root.get("mcpServers", serverName) != nil {
		err = fmt.Errorf("mcpServers.%s is null: take it out", serverName)
	}
	if err != nil {
		return "", err
	}
	return root.put(`{"command":"basisd","args":`+quote(a.args)+`}`, "mcpServers", serverName), nil
}

func (a agent) removeServer(path, text string) (string, error) {
	if state, err := a.serverIn(path, text); err != nil || state != ours {
		return text, err
	}
	if isTOML(path) {
		return removeTable(path, text)
	}
	root, err := parseSettings(text, "mcpServers")
	if err != nil {
		return "", err
	}
	return root.get("mcpServers", serverName).cut(), nil
}
